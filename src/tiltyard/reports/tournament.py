"""The report of a local tournament: one HTML file with standings, results and replays."""

from collections import deque
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from tiltyard.competitions.model import Plan
from tiltyard.competitions.standings import standings
from tiltyard.competitions.state import State
from tiltyard.records.game import GameRecord
from tiltyard.reports.competition import StageTables, outcome
from tiltyard.reports.page import page, render
from tiltyard.reports.replay import replay_of, viewer

# A browser slows down beyond this. The last games are the ones kept.
REPLAY_LIMIT = 1000


def tournament_report(
    plan: Plan, state: State, records: Iterable[GameRecord], left_out: Sequence[tuple[str, str]]
) -> str:
    """`left_out` gives the name of each agent that could not play, and why."""
    latest: deque[GameRecord] = deque(maxlen=REPLAY_LIMIT)
    failures, games = [], 0
    for record in records:
        games += 1
        moves = [move.model_copy(update={"output": ""}) for move in record.moves]
        latest.append(record.model_copy(update={"moves": moves}))
        if record.failures and record.failures[-1].ply == len(moves):
            failures.append((record.number, f"{record.white} – {record.black}", record.reason))
    viewers: dict[int | None, Markup] = {record.number: viewer(replay_of(record)) for record in latest}

    def tables(index: int) -> StageTables:
        return StageTables(
            plan,
            state,
            index,
            standings(plan, state, index),
            lambda competitor: f"#entrant-{index}-{competitor}",
            lambda fixture: f"#game-{fixture.game}" if fixture.game in viewers else "",
        )

    body = render(
        "competition/report.html",
        plan=plan,
        state=state,
        stages=[tables(index) for index in range(len(state.stages))],
        finished=len(state.stages) == len(plan.stages) and state.stages[-1].finished,
        games=games,
        left_out=left_out,
        failures=failures,
        viewers=viewers,
        outcome=outcome,
    )
    return page(plan.name, body)
