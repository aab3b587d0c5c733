"""A review as HTML: one game for the site, or many with a summary in one file."""

from collections.abc import Sequence

import chess
from markupsafe import Markup

from tiltyard.analysis import Evaluation
from tiltyard.games import Colour
from tiltyard.reports.graphs import evaluation_graph, time_graph
from tiltyard.reports.page import page, render
from tiltyard.reports.replay import Panel, Replay, replay_of, viewer
from tiltyard.reports.review.findings import GameReview
from tiltyard.reports.review.summary import Summary

MOST_BOARDS = 200
MOST_ROWS = 25
_LINE_PLIES = 6
_TITLES = {"?!": "Inaccuracy", "?": "Mistake", "??": "Blunder"}


def review_page(summary: Summary, title: str, engine: str, problems: Sequence[str] = ()) -> str:
    shown = _games_to_show(summary)
    anchors = {game: f"game-{index}" for index, game in enumerate(summary.games, 1) if game in shown}
    boards = {game: _viewer(game) for game in anchors}
    return page(
        title,
        _render(
            "review.html", summary, anchors, title=title, engine=engine, problems=problems, boards=boards
        ),
    )


def game_findings(game: GameReview, anchor: str) -> Markup:
    """One game's summary, whose links steer the viewer inside the element with the id `anchor`."""
    return _render("review_findings.html", Summary([game]), {game: anchor})


def annotate(game: GameReview, replay: Replay) -> Markup:
    """Adds Stockfish's view to each move of `replay`, and returns the evaluation graph."""
    for move in game.moves if game.evaluations else ():
        frame = replay.frames[move.ply]
        frame.mark = move.mark
        losing = move is game.losing_move
        after = game.evaluations[move.ply + 1]
        if move.mark or losing:
            frame.arrow = game.evaluations[move.ply].best_move or ""
            change = f"From {evaluation_text(game.evaluations[move.ply])} to {evaluation_text(after)}."
            advice = f" Better was {line}." if (line := best_line(game, move.ply, _LINE_PLIES)) else ""
            title = "The losing move" if losing else _TITLES[move.mark]
            frame.panels.insert(0, Panel(title, change + advice, tone="warn" if move.mark == "?!" else "bad"))
        elif line := best_line(game, move.ply + 1, _LINE_PLIES):
            frame.panels.insert(0, Panel(f"Stockfish: {evaluation_text(after)}", line))
    return evaluation_graph([evaluation.centipawns for evaluation in game.evaluations])


def _viewer(game: GameReview) -> Markup:
    """It opens where the game was decided, from that player's side."""
    replay = replay_of(game.record)
    times = [move.ms for move in game.moves]
    graphs = [annotate(game, replay), time_graph(times if any(times) else [], replay.movers)]
    side, ply = game.missed_win or (game.loser, game.losing_move.ply + 1 if game.losing_move else None)
    return viewer(replay, graphs=graphs, ply=ply, flipped=side is Colour.BLACK)


def evaluation_text(evaluation: Evaluation, side: Colour = Colour.WHITE) -> str:
    sign = 1 if side is Colour.WHITE else -1
    if evaluation.mate is None:
        return f"{sign * evaluation.centipawns / 100:+z.1f}"
    return f"#{sign * evaluation.mate}" if evaluation.mate else "mate"


def best_line(game: GameReview, ply: int, plies: int) -> str:
    moves = [chess.Move.from_uci(move) for move in game.evaluations[ply].line[:plies]]
    return chess.Board(game.fens[ply]).variation_san(moves).replace("...", "…")


def _games_to_show(summary: Summary) -> set[GameReview]:
    """A page with thousands of boards would not open. Those that the tables link to come first."""
    linked = [
        found[0]
        for table in (summary.losing_moves, summary.missed_wins, summary.time_troubles)
        for found in table[:MOST_ROWS]
    ]
    failed = [cause.first_game for cause in summary.causes.values()]
    return set(list(dict.fromkeys([*linked, *failed, *summary.games]))[:MOST_BOARDS])


def _render(template: str, summary: Summary, anchors: dict[GameReview, str], **values: object) -> Markup:
    return render(
        template,
        summary=summary,
        anchors=anchors,
        analysed=any(game.evaluations for game in summary.games),
        most_rows=MOST_ROWS,
        evaluation_text=evaluation_text,
        best_line=best_line,
        duration=_duration,
        **values,
    )


def _duration(ms: float) -> str:
    return "<1 ms" if 0 < ms < 1 else f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:.1f} s"
