"""An agent that passed intake: all that is needed to seat it in a game."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue

from tiltyard.intake.contracts import Contract, contract_named


class Bundle(BaseModel):
    """An immutable folder in a store, named by the SHA-256 of its contents."""

    model_config = ConfigDict(defer_build=True, frozen=True)

    digest: str
    path: Path


class Problem(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    text: str
    fix: str = ""

    def __str__(self) -> str:
        """The text may end in a FEN or an exception's message, with no stop of its own."""
        text = self.text.rstrip()
        stop = "" if text.endswith((".", "!", "?")) else "."
        gap = "\n" if "\n  " in text else " "
        return f"{text}{stop}{gap}{self.fix}".rstrip()


class Agent(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    name: str
    contract: str
    code: Bundle | None = None
    data: Bundle | None = None
    # The files to import, in order and relative to `code`. The last one plays.
    modules: tuple[str, ...] = ()
    # The checked lines of requirements.txt.
    requirements: tuple[str, ...] = ()
    # The exact versions that they came to when a site checked it.
    packages: tuple[str, ...] = ()
    # Which of torch, onnxruntime and numba the source mentions.
    libraries: tuple[str, ...] = ()
    # The top-level modules that the source imports and the bundle does not hold.
    imports: tuple[str, ...] = ()
    # What only this contract knows, such as {"house": "greedy"} or an engine's command.
    options: dict[str, JsonValue] = {}
    # As in `bot,DEPTH=3`, and for Python the text of each file in which that changes a constant.
    parameters: dict[str, str] = {}
    rewritten: dict[str, str] = {}
    warnings: tuple[Problem, ...] = ()

    @property
    def bundles(self) -> list[Bundle]:
        return [bundle for bundle in (self.code, self.data) if bundle]

    @property
    def terms(self) -> Contract:
        return contract_named(self.contract)

    @property
    def lines_to_install(self) -> tuple[str, ...]:
        return (*self.requirements, *self.packages)
