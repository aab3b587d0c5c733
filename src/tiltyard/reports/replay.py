"""A game in the form that viewer.js shows, and the HTML that it shows it in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from tiltyard.games import Colour, Game, Result, get_game
from tiltyard.records.game import Failure, GameRecord, MoveRecord, Notes
from tiltyard.reports.board import board, borrowed_pieces
from tiltyard.reports.page import render


@dataclass
class Panel:
    """Text shown beside the board while its move is. It is never read as HTML."""

    title: str
    text: str
    code: bool = False
    folded: bool = False
    # "", "good", "warn" or "bad".
    tone: str = ""


@dataclass
class Frame:
    """One move, and the position after it."""

    uci: str
    san: str
    fen: str
    ms: float = 0
    clock_ms: int | None = None
    substituted: bool = False
    output: str = ""
    # Shown under their keys: short values as a table, long ones as text, nested ones folded.
    notes: Notes = field(default_factory=dict)
    # "?!", "?" or "??".
    mark: str = ""
    # A move to draw on the board, such as the one that would have been better.
    arrow: str = ""
    panels: list[Panel] = field(default_factory=list)


@dataclass
class Replay:
    game: Game
    start_fen: str
    # What stands above and below the board. Markup is kept, so a name can be a link.
    white: str
    black: str
    frames: list[Frame] = field(default_factory=list)
    start_clocks_ms: dict[Colour, int | None] = field(default_factory=dict)
    # None while the game runs.
    result: Result | None = None
    reason: str = ""
    # Shown with the start position, and with the last.
    opening_panels: list[Panel] = field(default_factory=list)
    closing_panels: list[Panel] = field(default_factory=list)

    @property
    def first_turn(self) -> Colour:
        return Colour.BLACK if self.start_fen.split()[1] == "b" else Colour.WHITE

    def add_failures(self, failures: Iterable[Failure]) -> None:
        """Each goes beside the move that replaced the failed one, or at the end."""
        for failure in failures:
            replaced = failure.ply < len(self.frames)
            (self.frames[failure.ply].panels if replaced else self.closing_panels).extend(
                failure_panels(failure)
            )


def score_text(result: Result) -> str:
    return {Result.DRAW: "½–½", Result.NONE: "No result"}.get(result, result.replace("-", "–"))


def failure_panels(failure: Failure) -> list[Panel]:
    panels = [Panel(f"{failure.colour.label} failed", failure.reason, tone="bad")]
    return [*panels, Panel("Last output", failure.output, code=True)] if failure.output else panels


def frames_of(game: Game, start_fen: str, moves: Iterable[MoveRecord]) -> list[Frame]:
    position = game.start(start_fen)
    frames = []
    for move in moves:
        san = position.notation(move.uci)
        position.push(move.uci)
        frames.append(
            Frame(
                move.uci,
                san,
                position.fen(),
                move.ms,
                move.clock_ms,
                move.substituted,
                move.output,
                move.notes,
            )
        )
    return frames


def replay_of(record: GameRecord) -> Replay:
    """Shows all that the record holds, both agents' output included."""
    game = get_game(record.game)
    frames = frames_of(game, record.start_fen, record.moves)
    replay = Replay(
        game, record.start_fen, record.white, record.black, frames, {}, record.result, record.reason
    )
    for colour, seat in record.seats.items():
        if seat.rules.clock:
            replay.start_clocks_ms[colour] = round(seat.rules.clock.base_s * 1000)
        if seat.output:
            replay.opening_panels.append(
                Panel(f"{colour.label}'s output", seat.output, code=True, folded=True)
            )
    replay.add_failures(record.failures)
    return replay


def viewer(
    replay: Replay, *, graphs: Sequence[Markup] = (), ply: int | None = None, flipped: bool = False
) -> Markup:
    """Opens after `ply` moves, or at the end. A page may hold many viewers."""
    shown = len(replay.frames) if ply is None else max(0, min(ply, len(replay.frames)))
    fen = replay.frames[shown - 1].fen if shown else replay.start_fen
    return render(
        "viewer.html",
        replay=replay,
        score=score_text(replay.result) if replay.result else "",
        board=board(replay.game, fen, flipped=flipped),
        flipped=flipped,
        graphs=[graph for graph in graphs if graph],
        data=_data(replay) | {"ply": shown},
    )


def _data(replay: Replay) -> dict[str, Any]:
    return {
        "title": replay.game.title,
        "pieces": borrowed_pieces(replay.game),
        "start_fen": replay.start_fen,
        "start_clocks_ms": replay.start_clocks_ms,
        "frames": [_frame_data(frame) for frame in replay.frames],
        "opening_panels": [vars(panel) for panel in replay.opening_panels],
        "closing_panels": [vars(panel) for panel in replay.closing_panels],
    }


def _frame_data(frame: Frame) -> dict[str, Any]:
    fields = vars(frame) | {"panels": [vars(panel) for panel in frame.panels], "ms": round(frame.ms, 1)}
    return {key: value for key, value in fields.items() if value or key in ("ms", "clock_ms")}
