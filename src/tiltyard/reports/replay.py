"""A game in the form that viewer.js shows, and the HTML that it shows it in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from tiltyard.games import Colour, GameFacts, Result, get_game
from tiltyard.games.picture import Scene, Shown
from tiltyard.records.game import Failure, GameRecord, MoveRecord, Notes
from tiltyard.records.pgn.writing import first_move_number
from tiltyard.reports.board import board
from tiltyard.reports.page import render
from tiltyard.reports.painter import Painter, paint, scene_of

# Stands for a move that may not be shown yet.
WITHHELD = "…"
_NOT_BEGUN = Shown(spectator=Scene(view=""))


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
    colour: Colour
    shown: Shown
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
    facts: GameFacts
    start: Shown
    # What stands above and below the board. Markup is kept, so a name can be a link.
    white: str = ""
    black: str = ""
    frames: list[Frame] = field(default_factory=list)
    start_clocks_ms: dict[Colour, int | None] = field(default_factory=dict)
    # None while the game runs.
    result: Result | None = None
    reason: str = ""
    # Shown with the start position, and with the last.
    opening_panels: list[Panel] = field(default_factory=list)
    closing_panels: list[Panel] = field(default_factory=list)
    first_number: int = 1
    # A plug-in's picture has one way up.
    flips: bool = True

    @property
    def movers(self) -> list[Colour]:
        return [frame.colour for frame in self.frames]

    def add_failures(self, failures: Iterable[Failure]) -> None:
        """Each goes beside the move that replaced the failed one, or at the end."""
        for failure in failures:
            replaced = failure.ply < len(self.frames)
            (self.frames[failure.ply].panels if replaced else self.closing_panels).extend(
                _failure_panels(failure, self.facts)
            )


def score_text(result: Result) -> str:
    return {Result.DRAW: "½–½", Result.NONE: "No result"}.get(result, result.replace("-", "–"))


def _failure_panels(failure: Failure, facts: GameFacts) -> list[Panel]:
    panels = [Panel(f"{facts.label(failure.colour)} failed", failure.reason, tone="bad")]
    return [*panels, Panel("Last output", failure.output, code=True)] if failure.output else panels


def move_numbers(movers: Iterable[Colour], first: int) -> Iterator[int]:
    """A number covers a move of seat 0 and a move of seat 1 after it. viewer.js counts likewise."""
    number, previous = first, None
    for colour in movers:
        number += previous is not None and (previous, colour) != (Colour.WHITE, Colour.BLACK)
        previous = colour
        yield number


class Follower:
    """Makes a frame of each move in turn. A plug-in is never run: its moves carry what they show."""

    def __init__(self, game: str, start_fen: str, plugin: GameFacts | None) -> None:
        self._game = None if plugin else get_game(game)
        self._position = self._game.start(start_fen) if self._game else None

    def frame(self, move: MoveRecord) -> Frame:
        if position := self._position:
            colour, san = position.turn, position.notation(move.uci)
            position.push(move.uci)
        else:
            colour, san = list(Colour)[move.seat or 0], move.uci or WITHHELD
        shown = self.shown(move.shown, move.uci)
        details = (move.ms, move.clock_ms, move.substituted, move.output, move.notes)
        return Frame(move.uci, san, colour, shown, *details)

    def shown(self, recorded: Shown | None, last_move: str = "") -> Shown:
        """The position that has been reached."""
        position = self._position
        if not (position and self._game):
            return recorded or _NOT_BEGUN
        scene = scene_of(self._game, position.fen(), last_move)
        return Shown.model_construct(to_move=position.turn.seat, spectator=scene)


def replay_from(
    game: str, start_fen: str, plugin: GameFacts | None, start: Shown | None, moves: Iterable[MoveRecord]
) -> Replay:
    """The positions alone, with no names, clocks or result."""
    follower = Follower(game, start_fen, plugin)
    return Replay(
        plugin or get_game(game).facts,
        follower.shown(start),
        frames=[follower.frame(move) for move in moves],
        first_number=1 if plugin else first_move_number(start_fen),
        flips=not plugin,
    )


def replay_of(record: GameRecord) -> Replay:
    """Shows all that the record holds, both agents' output included."""
    replay = replay_from(record.game, record.start_fen, record.plugin, record.start, record.moves)
    replay.white, replay.black = record.white, record.black
    replay.result, replay.reason = record.result, record.reason
    for colour, seat in record.seats.items():
        if seat.rules.clock:
            replay.start_clocks_ms[colour] = round(seat.rules.clock.base_s * 1000)
        if seat.output:
            replay.opening_panels.append(
                Panel(f"{replay.facts.label(colour)}'s output", seat.output, code=True, folded=True)
            )
    replay.add_failures(record.failures)
    return replay


def viewer(
    replay: Replay, *, graphs: Sequence[Markup] = (), ply: int | None = None, flipped: bool = False
) -> Markup:
    """Opens after `ply` moves, or at the end. A page may hold many viewers."""
    shown = len(replay.frames) if ply is None else max(0, min(ply, len(replay.frames)))
    position = replay.frames[shown - 1].shown if shown else replay.start
    flipped = flipped and replay.flips
    return render(
        "viewer.html",
        replay=replay,
        seats=[(Colour.BLACK, replay.black), (Colour.WHITE, replay.white)],
        score=score_text(replay.result) if replay.result else "",
        board=board(paint(position.spectator, labels=False), replay.facts.title, flipped=flipped),
        flipped=flipped,
        graphs=[graph for graph in graphs if graph],
        data=_data(replay) | {"ply": shown},
    )


class Easel:
    """Positions as viewer.js takes them: a spectator's drawing, and then each seat's if they differ."""

    def __init__(self) -> None:
        self._painters = (Painter(), Painter(), Painter())

    def data(self, shown: Shown) -> dict[str, Any]:
        scenes = (shown.spectator, *(shown.seats or ()))
        return {
            "turn": None if shown.to_move is None else list(Colour)[shown.to_move],
            "drawings": [
                painter.paint(scene) for painter, scene in zip(self._painters, scenes, strict=False)
            ],
        }


def _data(replay: Replay) -> dict[str, Any]:
    easel = Easel()
    return {
        "title": replay.facts.title,
        "seats": {colour: replay.facts.label(colour) for colour in Colour},
        "flips": replay.flips,
        "first_number": replay.first_number,
        "start": easel.data(replay.start),
        "start_clocks_ms": replay.start_clocks_ms,
        "frames": [_frame_data(frame) | easel.data(frame.shown) for frame in replay.frames],
        "opening_panels": [vars(panel) for panel in replay.opening_panels],
        "closing_panels": [vars(panel) for panel in replay.closing_panels],
    }


def _frame_data(frame: Frame) -> dict[str, Any]:
    fields = vars(frame) | {"panels": [vars(panel) for panel in frame.panels], "ms": round(frame.ms, 1)}
    del fields["shown"], fields["uci"]
    return {key: value for key, value in fields.items() if value or key in ("ms", "clock_ms")}
