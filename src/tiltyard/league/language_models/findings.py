"""What a worker has shown to be a model's own fault."""

from dataclasses import dataclass

from tiltyard.faults import PlatformFault


@dataclass(frozen=True)
class Finding:
    # Public, so it names no repo.
    reason: str
    # For the team and the organisers.
    evidence: str
    # False for what may pass by itself, which therefore counts only on the last try.
    is_lasting: bool

    def __str__(self) -> str:
        return f"{self.reason} {self.evidence}"


class ModelsAtFault(PlatformFault):
    """Until a ruling follows, it costs nobody anything."""

    def __init__(self, findings: dict[int, Finding]) -> None:
        super().__init__("\n".join(map(str, findings.values())))
        # By the submission's id.
        self.findings = findings

    @property
    def is_lasting(self) -> bool:
        return all(each.is_lasting for each in self.findings.values())
