"""The page of a suite: its score, and each miss as a board."""

from tiltyard.games import Colour, Game
from tiltyard.reports.board import board
from tiltyard.reports.page import page, render
from tiltyard.reports.painter import paint, scene_of
from tiltyard.workbench.suite.playing import Attempt, SuiteResult

BOARD_LIMIT = 500


def describe_miss(game: Game, attempt: Attempt) -> str:
    position = game.start(attempt.fen)
    done = f"played {position.notation(attempt.move)}" if attempt.move else attempt.fault
    wanted = [
        f"{label}: {', '.join(map(position.notation, moves))}."
        for label, moves in (("Best", attempt.best), ("Avoid", attempt.avoid))
        if moves
    ]
    return f"{position.turn.label} {done}. {' '.join(wanted)}"


def describe_difference(result: SuiteResult) -> str:
    """Empty without another run."""
    if result.gained is None or result.lost is None:
        return ""
    if not result.shared:
        return "The other run has none of these positions."
    changes = "".join(
        f" {label}: {', '.join(ids[:20])}{f' and {len(ids) - 20:,} more' * (len(ids) > 20)}."
        for label, ids in (("Newly solved", result.gained), ("Newly missed", result.lost))
        if ids
    )
    net = len(result.gained) - len(result.lost)
    return f"Against the other run: {net:+} on the {result.shared:,} positions in both.{changes}"


def suite_page(title: str, game: Game, result: SuiteResult) -> str:
    """What the other run solved comes first."""
    lost = set(result.lost or ())
    misses = sorted(
        (each for each in result.positions if not each.solved), key=lambda each: each.id not in lost
    )
    cards = [
        {
            "attempt": each,
            "is_new": each.id in lost,
            "text": describe_miss(game, each),
            "board": board(
                paint(scene_of(game, each.fen)), game.title, flipped=game.start(each.fen).turn is Colour.BLACK
            ),
        }
        for each in misses[:BOARD_LIMIT]
    ]
    difference = describe_difference(result)
    return page(title, render("suite.html", title=title, result=result, cards=cards, difference=difference))
