"""A stage's standings, worked out from its games. Nothing here is stored, so a correction shows at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tiltyard.competitions.gauntlet import Card, score_cards
from tiltyard.competitions.knockout import round_name, victor, winner
from tiltyard.competitions.ladder import LadderRating, LadderResults, ladder_results, members
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import (
    Gauntlet,
    Knockout,
    Ladder,
    PlayingStage,
    PointsStage,
    RoundRobin,
    Swiss,
)
from tiltyard.competitions.state import Competitor, Pairing, StageState, State, Status
from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind, Row
from tiltyard.scoring.schedules import knockout_length
from tiltyard.scoring.tiebreaks import Score, Tiebreak, rank


@dataclass
class Line:
    competitor: Competitor
    # None for the disqualified, for anchors, and on a ladder before a first game.
    rank: int | None = None
    points: float = 0
    games: int = 0
    tiebreaks: dict[Tiebreak, Score] = field(default_factory=dict)
    rating: LadderRating | None = None
    # How far they got in a knockout.
    reached: str = ""
    # In a gauntlet.
    card: Card | None = None


def standings(plan: Plan, state: State, index: int, results: LadderResults | None = None) -> list[Line]:
    """Best first. A ladder's `results` take seconds to work out, so a caller may keep them."""
    rules, stage = plan.stages[index], state.stages[index]
    if isinstance(rules, PointsStage):
        lines, totals = _by_points(rules, state, index), stage.totals()
    elif isinstance(rules, Ladder):
        results = results or ladder_results(rules, state, index)
        lines, totals = _by_rating(rules, state, index, results), results.totals
    elif isinstance(rules, Knockout):
        lines, totals = _by_round_reached(state, stage), stage.totals()
    elif isinstance(rules, Gauntlet):
        lines, totals = _by_card(rules, state, index), stage.totals()
    else:
        return _in_order(state.competitors[each] for each in stage.qualifiers)
    for line in lines:
        line.games = totals.games[line.competitor.id]
        if not isinstance(rules, PointsStage):
            line.points = totals.points.get(line.competitor.id, 0.0)
    return lines


def crosstable(rules: PlayingStage, state: State, index: int) -> Crosstable:
    stage = state.stages[index]
    entered = [each.id for each in members(rules, state, index)] if isinstance(rules, Ladder) else stage.seeds
    numbers = {competitor: number for number, competitor in enumerate(entered, 1)}
    cells = {competitor: [Cell(Kind.ABSENT)] * len(stage.rounds) for competitor in entered}
    for at, each in enumerate(stage.rounds):
        for pairing in each.pairings:
            if pairing.second is not None:
                cells[pairing.first][at] = _cell(pairing, pairing.first, numbers[pairing.second])
                cells[pairing.second][at] = _cell(pairing, pairing.second, numbers[pairing.first])
            elif isinstance(rules, Swiss):
                cells[pairing.first][at] = Cell(Kind.BYE, (1.0,) * rules.games_per_pairing)
    rows = (
        Row(number, state.competitors[each].name, tuple(cells[each]), state.competitors[each].submitted)
        for each, number in numbers.items()
    )
    return Crosstable(tuple(rows), rules.games_per_pairing, isinstance(rules, RoundRobin))


def _cell(pairing: Pairing, competitor: int, opponent_number: int) -> Cell:
    games = [fixture for fixture in pairing.fixtures if not fixture.armageddon]
    return Cell(
        Kind.FORFEIT if all(fixture.is_done and fixture.forfeit for fixture in games) else Kind.PLAYED,
        tuple(fixture.points(competitor) for fixture in games if fixture.is_done),
        opponent_number,
        Colour.WHITE if competitor == pairing.first else Colour.BLACK,
    )


def _by_points(rules: PointsStage, state: State, index: int) -> list[Line]:
    seeds = [state.competitors[each] for each in state.stages[index].seeds]
    unranked = {number for number, each in enumerate(seeds, 1) if each.status is Status.DISQUALIFIED}
    return [
        Line(seeds[each.row.number - 1], each.rank, each.row.points, tiebreaks=each.tiebreaks)
        for each in rank(crosstable(rules, state, index), rules.tiebreaks, unranked=unranked)
    ]


def _by_rating(rules: Ladder, state: State, index: int, results: LadderResults) -> list[Line]:
    lines = [
        Line(each, rating=results.rating_of(each))
        for each in members(rules, state, index)
        if each.can_play or each.id in results.ratings
    ]
    lines.sort(
        key=lambda line: (
            line.competitor.status is Status.DISQUALIFIED,
            line.rating is None,
            # Rounded, so that the last digits of a fit never decide between equal records.
            -round(line.rating.rating.value, 3) if line.rating else 0,
            line.competitor.submitted.timestamp() if line.competitor.submitted else 0,
        )
    )
    ranked = (
        line
        for line in lines
        if line.rating and not line.competitor.house and line.competitor.status is not Status.DISQUALIFIED
    )
    for place, line in enumerate(ranked, 1):
        line.rank = place
    return lines


def _by_round_reached(state: State, stage: StageState) -> list[Line]:
    """Those who went out in the same round share a rank. Whoever has left got no further than their next."""
    rounds = knockout_length(len(stage.seeds))
    reached, beaten = dict.fromkeys(stage.seeds, 1), set()
    for each in stage.rounds:
        for pairing in each.pairings:
            if (won := winner(pairing)) is not None:
                beaten |= {pairing.first, pairing.second} - {won}
                reached[won] = each.number + (each.number < rounds or victor(pairing, state) == won)
    lines = [Line(state.competitors[each]) for each in stage.seeds]
    for line in lines:
        number = reached[line.competitor.id]
        has_stopped = line.competitor.status is not Status.ACTIVE or state.cancelled
        if number > rounds and (rounds or not has_stopped):
            line.reached = "Winner"
        elif line.competitor.id in beaten or has_stopped:
            line.reached = round_name(number, rounds) if rounds else ""
        else:
            line.reached, reached[line.competitor.id] = "Still in", rounds + 1
    lines.sort(key=lambda line: (line.competitor.status is Status.DISQUALIFIED, -reached[line.competitor.id]))
    places: dict[int, int] = {}
    for place, line in enumerate(lines, 1):
        if line.competitor.status is not Status.DISQUALIFIED:
            line.rank = places.setdefault(reached[line.competitor.id], place)
    return lines


def _by_card(rules: Gauntlet, state: State, index: int) -> list[Line]:
    """Equal scores share a rank. The disqualified have none, and do not pass."""
    cards = sorted(score_cards(rules, state, index).items(), key=lambda each: -each[1].share)
    ranked: list[Line] = []
    unranked: list[Line] = []
    places: dict[float, int] = {}
    for entrant, card in cards:
        competitor = state.competitors[entrant]
        if competitor.status is Status.DISQUALIFIED:
            unranked.append(Line(competitor, card=replace(card, passed=False if rules.pass_mark else None)))
        else:
            is_over = state.stages[index].finished and card.needs
            place = places.setdefault(card.share, len(ranked) + 1)
            ranked.append(Line(competitor, place, card=replace(card, passed=False) if is_over else card))
    return ranked + unranked


def _in_order(competitors: Iterable[Competitor]) -> list[Line]:
    lines = sorted(map(Line, competitors), key=lambda line: line.competitor.status is Status.DISQUALIFIED)
    for place, line in enumerate(lines, 1):
        line.rank = None if line.competitor.status is Status.DISQUALIFIED else place
    return lines
