"""A stage's tables, for the site and for the tournament report."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from tiltyard.competitions.knockout import round_name, victor
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Knockout, Ladder, Stage, Swiss
from tiltyard.competitions.standings import Line
from tiltyard.competitions.state import Fixture, Pairing, Progress, Round, StageState, State
from tiltyard.games import Result
from tiltyard.reports.page import render
from tiltyard.scoring.crosstable import format_points
from tiltyard.scoring.schedules import knockout_length

# A table of everyone against everyone shows this many from the top.
GRID_LIMIT = 40
_RESULTS = {Result.WHITE_WINS: "1–0", Result.BLACK_WINS: "0–1", Result.DRAW: "½–½", Result.NONE: "0–0"}
_OPEN = {Progress.WAITING: "to play", Progress.PLAYING: "pending", Progress.POSTPONED: "postponed"}


@dataclass(frozen=True)
class StageTables:
    plan: Plan
    state: State
    index: int
    lines: Sequence[Line]
    competitor_url: Callable[[int], str]
    # Empty when there is nothing to show.
    fixture_url: Callable[[Fixture], str]
    # The reader's own row.
    mine: int | None = None

    @property
    def rules(self) -> Stage:
        return self.plan.stages[self.index]

    @property
    def stage(self) -> StageState:
        return self.state.stages[self.index]

    def standings(self, limit: int | None = None, *, only: Sequence[Line] | None = None) -> Markup:
        return self._render(
            "standings",
            lines=self.lines[:limit] if only is None else only,
            tiebreaks=getattr(self.rules, "tiebreaks", ()),
            is_ladder=isinstance(self.rules, Ladder),
            is_knockout=isinstance(self.rules, Knockout),
            has_mark=isinstance(self.rules, Gauntlet) and self.rules.pass_mark is not None,
        )

    def results(self, only: Sequence[Line] | None = None) -> Markup:
        """Whichever of bracket, rounds and grid suits the format. `only` picks the lines of a long table."""
        if isinstance(self.rules, Knockout):
            return self._render("bracket", rounds=knockout_length(len(self.stage.seeds)), victor=victor)
        if isinstance(self.rules, Gauntlet):
            return self._render("gauntlet", lines=self.lines if only is None else only)
        if isinstance(self.rules, Swiss):
            by_round = {
                (competitor, each.number): pairing
                for each in self.stage.rounds
                for pairing in each.pairings
                for competitor in (pairing.first, pairing.second)
            }
            places = {line.competitor.id: place for place, line in enumerate(self.lines, 1)}
            lines = self.lines if only is None else only
            return self._render("crosstable", lines=lines, by_round=by_round, places=places)
        between = defaultdict(list)
        shown = {line.competitor.id for line in self.lines[:GRID_LIMIT]}
        pairings = (
            pairing for each in self.stage.rounds for pairing in each.pairings if pairing.first in shown
        )
        for fixture in (fixture for pairing in pairings for fixture in pairing.fixtures):
            between[fixture.white, fixture.black].append(fixture)
            between[fixture.black, fixture.white].append(fixture)
        return self._render("grid", lines=self.lines[:GRID_LIMIT], between=between)

    def round(self, shown: Round, end: int | None = None, start: int = 0) -> Markup:
        return self._render("round", pairings=shown.pairings[start:end], start=start)

    def entrant(self, line: Line) -> Markup:
        """One entrant's games, and how each tie-break arose."""
        met = [
            (each.number, pairing)
            for each in self.stage.rounds
            for pairing in each.pairings
            if line.competitor.id in (pairing.first, pairing.second)
        ]
        return self._render("entrant", line=line, met=met)

    def outcome(self, fixture: Fixture) -> str:
        return "not played" if self.state.cancelled and not fixture.is_done else outcome(fixture)

    def version(self, pairing: Pairing, competitor: int) -> int | None:
        """The number of the version that was paired, where versions have numbers."""
        is_anchor = self.state.competitors[competitor].house
        return None if is_anchor else self.state.version_numbers.get(pairing.versions.get(competitor))

    def round_title(self, number: int) -> str:
        if isinstance(self.rules, Knockout):
            return round_name(number, knockout_length(len(self.stage.seeds)))
        return f"Round {number}"

    @property
    def sides(self) -> tuple[str, str]:
        return self.plan.played.facts.seats

    @property
    def bye_label(self) -> str:
        return "Bye" if isinstance(self.rules, Swiss | Knockout) else "Sits out"

    def _render(self, template: str, **values: object) -> Markup:
        helpers = {"number": format_points, "halves": _halves, "outcome": self.outcome, "other": _other}
        return render(f"competition/{template}.html", tables=self, **helpers, **values)


def outcome(fixture: Fixture) -> str:
    if not fixture.is_done:
        return _OPEN[fixture.progress]
    note = " by forfeit" if fixture.forfeit else " void" if fixture.result is Result.NONE else ""
    return _RESULTS[fixture.result] + note


def _halves(points: float) -> str:
    return "½" if points == 0.5 else format_points(points).replace(".5", "½")


def _other(pairing: Pairing, competitor: int) -> int | None:
    return pairing.second if competitor == pairing.first else pairing.first
