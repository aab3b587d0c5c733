"""From a competition file, or from the command's options, to a plan and its field."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tiltyard.competitions.loading import build_plan, load_plan
from tiltyard.competitions.local import LADDER_ROUNDS, without_dates
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Ladder
from tiltyard.faults import InputError
from tiltyard.games import Game, open_game
from tiltyard.intake.resolve import house_kinds
from tiltyard.scoring.schedules import knockout_length, round_robin_length
from tiltyard.workbench.agents import Conditions
from tiltyard.workbench.tournament.setup import Field, cast_opponents, expand, gather, gather_gauntlet

_ROUND_ROBIN_UP_TO = 8


def plan_tournament(
    agents: Sequence[str],
    competition: str | None,
    settings: dict[str, Any],
    stage: dict[str, Any],
    conditions: Conditions,
    exclude: Collection[Path] = (),
) -> tuple[Plan, Field]:
    """`settings` and `stage` hold keys of a competition file, and only those that were given."""
    now, references = datetime.now(UTC), expand(agents)
    if competition:
        if clashing := [key.replace("_", "-") for key in (*stage, *settings)]:
            raise InputError(f"--competition already decides --{clashing[0]}. Change it in the file instead.")
        plan = without_dates(load_plan(competition, now), now)
        fewest = 1 if isinstance(plan.stages[0], Gauntlet) else 2
        field = gather(
            references, replace(conditions, game=plan.played.key, rules=plan.rules), exclude, fewest
        )
        cast_opponents(plan, field)
        return plan.model_copy(update={"rules": field.rules}), field
    values = {"name": "Tournament", "openings": "balanced", "replay_after": "5s"} | settings
    game = open_game(values.get("game", "chess"))
    conditions = replace(conditions, game=game.key, rules=values.pop("rules", None))
    values["game"] = game.key
    if stage.get("format") == "gauntlet":
        field = gather_gauntlet([*agents[:1], *expand(agents[1:])], conditions, exclude)
        plan = build_plan(values | {"stages": [_gauntlet(stage, field)]}, "The options", now, Path())
    else:
        stages = [_with_defaults(stage, len(references), game)]
        plan = build_plan(values | {"stages": stages}, "The options", now, Path())
        field = gather(references, conditions, exclude)
    return plan.model_copy(update={"rules": field.rules}), field


def _gauntlet(given: dict[str, Any], field: Field) -> dict[str, Any]:
    stage = dict(given)
    if "tiebreaks" in stage:
        raise InputError("A gauntlet has no tie-breaks. Leave --tiebreaks out.")
    if "games" in stage and stage.keys() & {"rounds", "games_per_pairing"}:
        raise InputError(
            "--games says how many are played against each opponent. Leave the other counts out."
        )
    games = stage.pop("rounds", 1) * stage.pop("games_per_pairing", 2)
    return {"games": games, "opponents": [each.opponent for each in field.participants[1:]]} | stage


def _with_defaults(stage: dict[str, Any], players: int, game: Game) -> dict[str, Any]:
    few = players <= _ROUND_ROBIN_UP_TO and "rounds" not in stage
    stage = {"format": "round-robin" if few else "swiss", "games_per_pairing": 2} | stage
    if misplaced := sorted(stage.keys() & {"games", "pass_mark"}):
        raise InputError(f"--{misplaced[0].replace('_', '-')} is for --format gauntlet. Leave it out.")
    if "rounds" in stage and stage["format"] not in ("swiss", "ladder"):
        raise InputError(
            f"The number of agents decides the rounds of a {stage['format']}. Leave --rounds out."
        )
    if "tiebreaks" in stage and stage["format"] not in ("swiss", "round-robin"):
        raise InputError(f"A {stage['format']} has no tie-breaks. Leave --tiebreaks out.")
    swiss_rounds = max(min(knockout_length(players) + 2, round_robin_length(players)), 1)
    rounds = {"swiss": {"rounds": swiss_rounds}, "ladder": {"rounds": LADDER_ROUNDS}}
    if stage["format"] == "ladder" and game.is_plugin:
        anchors = Ladder.model_fields["anchors"].get_default(call_default_factory=True)
        stage["anchors"] = {kind: rating for kind, rating in anchors.items() if kind in house_kinds(game)}
    return rounds.get(stage["format"], {}) | stage
