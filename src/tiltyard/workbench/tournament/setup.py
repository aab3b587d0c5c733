"""From what an organiser gives on the command line to the agents that can play."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import HOUSE_KINDS
from tiltyard.faults import InputError, RefusedError
from tiltyard.games import open_game
from tiltyard.players.base import Seat
from tiltyard.rulesets import RuleSet
from tiltyard.work.pool import Pool
from tiltyard.workbench.agents import Conditions, load_agents
from tiltyard.workbench.tournament.playing import Participant


@dataclass
class Field:
    """One refused agent is left out, with its reason. It never stops the rest."""

    rules: RuleSet
    participants: list[Participant]
    left_out: list[tuple[str, str]] = field(default_factory=list)
    # A gauntlet needs only one entrant.
    fewest: int = 2

    def prepare(self, pool: Pool, game: str) -> None:
        for each in list(self.participants):
            try:
                pool.prepare(each.seat, game)
            except RefusedError as error:
                if each.opponent:
                    raise RefusedError(f"the opponent {each.opponent}: {error}") from None
                self.participants.remove(each)
                self.left_out.append((each.seat.agent.name, str(error)))
        _need_enough([each for each in self.participants if not each.opponent], self.left_out, self.fewest)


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
    conditions: Conditions,
    exclude: Collection[Path] = (),
    fewest: int = 2,
) -> Field:
    """Without rules, the first agent that is accepted and is not the house's picks them."""
    admitted, left_out = {}, []
    for at, reference in sorted(enumerate(references), key=lambda each: each[1].lower().startswith("house:")):
        try:
            (agent,), rules = load_agents(
                [reference], open_game(conditions.game), conditions, exclude, beside=references
            )
        except RefusedError as error:
            left_out.append((Path(reference).name, str(error)))
            continue
        conditions = replace(conditions, rules=rules)
        admitted[at] = Participant(Seat(agent, rules, snapshot=conditions.snapshot), _modified(reference))
    participants = [admitted[at] for at in sorted(admitted)]
    _need_enough(participants, left_out, fewest)
    return Field(participants[0].seat.rules, participants, left_out, fewest)


def gather_gauntlet(
    references: Sequence[str | Path], conditions: Conditions, exclude: Collection[Path] = ()
) -> Field:
    """The first is the entrant. Nobody is left out, since that would change what its score means."""
    if len(references) < 2:
        raise InputError("A gauntlet needs an agent, and then at least one opponent.")
    agents, rules = load_agents(references, open_game(conditions.game), conditions, exclude)
    entrant, *others = (Seat(agent, rules, snapshot=conditions.snapshot) for agent in agents)
    participants = [Participant(entrant)]
    for number, seat in enumerate(others, 2):
        name = seat.agent.name.removeprefix("house:")[:90].strip()
        is_taken = name in (each.opponent for each in participants)
        # A folder may be called "greedy" too.
        poses_as_house = name.lower() in HOUSE_KINDS and seat.agent.contract != "house"
        participants.append(
            Participant(seat, opponent=f"{name} ({number})" if is_taken or poses_as_house else name)
        )
    return Field(rules, participants, fewest=1)


def cast_opponents(plan: Plan, field: Field) -> None:
    """A competition file's reference agents are the given agents that have their names."""
    for name in {name for stage in plan.stages for name in stage.fixed_agents} - set(HOUSE_KINDS):
        at = next((at for at, each in enumerate(field.participants) if each.seat.agent.name == name), None)
        if at is None:
            raise InputError(
                f"The file names the opponent {name!r}. Add a folder or zip of that name to the agents."
            )
        field.participants[at] = replace(field.participants[at], opponent=name)


def _need_enough(
    participants: Sequence[Participant], left_out: Sequence[tuple[str, str]], fewest: int
) -> None:
    if len(participants) >= fewest:
        return
    if not left_out:
        raise InputError(
            "A tournament needs at least two agents." if fewest > 1 else "A gauntlet needs an entrant."
        )
    raise RefusedError(
        ("fewer than two agents can play." if fewest > 1 else "no entrant can play.")
        + "".join(f"\n{name}: {why}" for name, why in left_out)
    )


def _modified(reference: str) -> datetime | None:
    """A zip's own date stands for its time of submission."""
    try:
        path = Path(reference)
        return datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.is_file() else None
    except (OSError, ValueError):
        return None
