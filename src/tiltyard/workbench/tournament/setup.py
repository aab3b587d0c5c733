"""From what an organiser gives on the command line to the agents that can play."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.resolve import resolve_agents
from tiltyard.players.base import Seat
from tiltyard.rulesets import RuleSet
from tiltyard.work.pool import Pool
from tiltyard.workbench.tournament.playing import Participant


@dataclass
class Field:
    """One refused agent is left out, with its reason. It never stops the rest."""

    rules: RuleSet
    participants: list[Participant]
    left_out: list[tuple[str, str]] = field(default_factory=list)

    def prepare(self, pool: Pool, game: str) -> None:
        for each in list(self.participants):
            try:
                pool.prepare(each.seat, game)
            except RefusedError as error:
                self.participants.remove(each)
                self.left_out.append((each.seat.agent.name, str(error)))
        _need_two(self.participants, self.left_out)


def expand(references: Iterable[str]) -> list[str]:
    """A folder that holds zips, and no Python file of its own, stands for those zips."""
    expanded = []
    for reference in references:
        try:
            inside = sorted(each for each in Path(reference).iterdir() if not each.name.startswith("."))
        except (OSError, ValueError):
            inside = []
        zips = [str(each) for each in inside if each.suffix.lower() == ".zip"]
        is_collection = reference and zips and not any(each.suffix == ".py" for each in inside)
        expanded += zips if is_collection else [reference]
    return expanded


def gather(
    references: Sequence[str],
    game: str,
    rules: RuleSet | str | None,
    overrides: Sequence[str],
    *,
    snapshot: bool = False,
) -> Field:
    """Without `rules`, the first agent that is accepted and is not the house's picks them."""
    admitted, left_out = {}, []
    for at, reference in sorted(enumerate(references), key=lambda each: each[1].lower().startswith("house:")):
        try:
            (agent,), rules = resolve_agents([reference], game=game, rules=rules, overrides=overrides)
        except RefusedError as error:
            left_out.append((Path(reference).name, str(error)))
            continue
        admitted[at] = Participant(Seat(agent, rules, snapshot=snapshot), _modified(reference))
    participants = [admitted[at] for at in sorted(admitted)]
    _need_two(participants, left_out)
    return Field(participants[0].seat.rules, participants, left_out)


def _need_two(participants: Sequence[Participant], left_out: Sequence[tuple[str, str]]) -> None:
    if len(participants) >= 2:
        return
    if not left_out:
        raise InputError("A tournament needs at least two agents.")
    raise RefusedError(
        "fewer than two agents can play." + "".join(f"\n{name}: {why}" for name, why in left_out)
    )


def _modified(reference: str) -> datetime | None:
    """A zip's own date stands for its time of submission."""
    try:
        path = Path(reference)
        return datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.is_file() else None
    except (OSError, ValueError):
        return None
