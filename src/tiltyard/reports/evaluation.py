"""An evaluation as HTML: one file for the command line, and its parts for the site."""

from collections.abc import Callable, Sequence

import chess
from markupsafe import Markup

from tiltyard.analysis.assessment import Assessment, GameAssessment, Summary, positions_of
from tiltyard.games import Colour
from tiltyard.records.turns import FLAWS, Attempt, Turn
from tiltyard.reports.graphs import evaluation_graph
from tiltyard.reports.page import page, render
from tiltyard.reports.replay import Panel, replay_of, viewer
from tiltyard.reports.review.page import evaluation_text
from tiltyard.scoring.acpl import DECIDED, RESIGNATION_LOSS, MoveLoss

_WORST_MOVES = 10
_MARKS = ((300, "??", "bad"), (100, "?", "bad"), (50, "?!", "warn"), (0, "", "good"))

# The address of a game, opened after so many plies.
Link = Callable[[GameAssessment, int], str]


def evaluation_page(
    assessment: Assessment, departures: Sequence[str], other: Assessment | None = None
) -> str:
    body = render(
        "evaluation.html",
        assessment=assessment,
        departures=departures,
        comparison=comparison_text(assessment, other) if other else "",
        overview=overview(assessment, lambda game, ply: f"#game-{game.record.number}"),
        boards=[(game, game_viewer(game)) for game in assessment.games],
    )
    return page(f"Evaluation of {assessment.name}", body)


def overview(assessment: Assessment, link: Link, *, private: bool = True) -> Markup:
    return render(
        "evaluation_overview.html",
        summary=assessment.summary,
        opponents=assessment.by_opponent(),
        advice=advice(assessment) if private else [],
        worst=[_worst_move(game, move, link) for game, move in assessment.worst_moves(_WORST_MOVES)],
        decided=DECIDED,
        percent=percent,
    )


def game_viewer(game: GameAssessment, *, private: bool = True, ply: int | None = None) -> Markup:
    """Without `private`, the prompts and whole replies are left out: they give the template away."""
    replay = replay_of(game.record.model_copy(update={"failures": [], "seats": {}}))
    for frame in replay.frames:
        frame.notes = {}
    fens = positions_of(game.record)
    for move in game.losses:
        turn = game.turns.get(move.ply)
        panels = _turn_panels(turn, private) if turn else []
        if move.resignation:
            verdict = Panel(f"Resignation: loses {RESIGNATION_LOSS}", game.record.reason, tone="bad")
            replay.closing_panels += [verdict, *panels]
            continue
        frame, before = replay.frames[move.ply], game.evaluations[move.ply]
        _, frame.mark, tone = next(row for row in _MARKS if move.loss >= row[0])
        text = f"From {evaluation_text(before)} to {evaluation_text(game.evaluations[move.ply + 1])}."
        if move.loss and before.best_move and before.best_move != frame.uci:
            frame.arrow = before.best_move
            text += f" Stockfish prefers {_label(fens[move.ply], before.best_move)}."
        frame.panels = [Panel(f"Loses {move.loss}", text, tone=tone), *panels]
    graph = evaluation_graph([evaluation.centipawns for evaluation in game.evaluations])
    return viewer(replay, graphs=[graph], ply=ply, flipped=game.colour is Colour.BLACK)


def advice(assessment: Assessment) -> list[str]:
    """What went wrong apart from the chess."""
    summary = assessment.summary
    turns = [turn for game in assessment.games for turn in game.turns.values()]
    # Problems of one kind differ only in their figures.
    kinds = {turn.problem[:12]: turn.problem for turn in reversed(turns) if turn.problem}
    notes = list(kinds.values())
    if summary.cut_off_rate:
        share = percent(summary.cut_off_rate)
        notes.append(f"{share} of replies were cut off by max_tokens. Raise it, or ask for the move first.")
    if late := sum(attempt.flaw == "timeout" for turn in turns for attempt in turn.attempts):
        notes.append(f"Requests over the time limit: {late}. Lower max_tokens, or use a smaller model.")
    if summary.unexplained_rate:
        share = percent(summary.unexplained_rate)
        notes.append(
            f"{share} of moves came with no explanation. It is not scored, but rules may require one."
        )
    return notes


def comparison_text(assessment: Assessment, other: Assessment) -> str:
    gap = assessment.difference(other)
    verdict = "better" if gap.high < 0 else "worse" if gap.low > 0 else "not clearly different"
    return (
        f"Against {other.name} (ACPL {other.summary.acpl.mean:.1f}), this run is {verdict}: "
        f"{gap.mean:+z.1f} (95%: {gap.low:+z.1f} to {gap.high:+z.1f})."
    )


def results_text(summary: Summary) -> str:
    return f"+{summary.wins} ={summary.draws} -{summary.losses}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}".removesuffix(".0") + "%"


def _turn_panels(turn: Turn, private: bool) -> list[Panel]:
    panels = [Panel("Explanation", turn.explanation)] if turn.explanation else []
    if not private:
        return panels
    if turn.problem:
        panels.append(Panel("What went wrong", turn.problem, tone="bad"))
    for number, attempt in enumerate(turn.attempts, 1):
        if attempt.reasoning:
            panels.append(Panel(f"Reasoning {number}", attempt.reasoning, code=True, folded=True))
        tone = "bad" if attempt.flaw else "warn" if attempt.cut_off else ""
        panels.append(Panel(_title(number, attempt), attempt.reply, code=True, folded=not tone, tone=tone))
    if turn.prompt:
        panels.append(Panel("Prompt", turn.prompt, code=True, folded=True))
    return panels


def _title(number: int, attempt: Attempt) -> str:
    remarks = [FLAWS[attempt.flaw]] if attempt.flaw else []
    remarks += ["cut off by max_tokens"] if attempt.cut_off else []
    return f"Reply {number}: {', '.join([*remarks, f'{attempt.ms / 1000:.1f} s'])}"


def _worst_move(game: GameAssessment, move: MoveLoss, link: Link) -> dict[str, object]:
    fen, best = positions_of(game.record)[move.ply], game.evaluations[move.ply].best_move
    turn = game.turns.get(move.ply)
    return {
        "game": game.record.number,
        "address": link(game, move.ply + 1),
        "ply": move.ply + 1,
        "played": _label(fen, game.record.moves[move.ply].uci),
        "best": _label(fen, best) if best and best != game.record.moves[move.ply].uci else "",
        "loss": move.loss,
        "explanation": turn.explanation if turn else "",
    }


def _label(fen: str, move: str) -> str:
    return chess.Board(fen).variation_san([chess.Move.from_uci(move)]).replace("...", "… ")
