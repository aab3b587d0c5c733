"""A game from one Python file, behind the interface that the platform speaks. All its answers are checked."""

import hashlib
import inspect
import math
import numbers
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from tiltyard.faults import InputError
from tiltyard.files import KB, format_size, printable
from tiltyard.games import guard
from tiltyard.games.base import (
    Colour,
    DrawRules,
    Ending,
    Game,
    GameFacts,
    GameFile,
    Result,
    Termination,
)
from tiltyard.games.picture import Picture, Scene, Shown

MOVE_CHARACTERS = 200
MOST_MOVES = 100_000
VIEW_CHARACTERS = 64 * KB
MOST_OPENINGS = 10_000
METHODS = ("to_move", "legal_moves", "play", "scores", "view")
_ONLY_TWO_SEATS = "Only games of two seats that take turns can be played"


def load_game(file: GameFile) -> Game:
    """Runs the file, to learn what it says of itself."""
    module = module_of(file)
    state = getattr(module, "State", None)
    if not inspect.isclass(state):
        raise guard.fault(file.label, None, "it has no class State. `tiltyard games init` writes an example")
    for name in METHODS:
        if not callable(getattr(state, name, None)):
            raise fault_at(file, "class State", f"State has no method {name}")
    _check_options(file, state)
    seats = getattr(module, "SEATS", ("First", "Second"))
    if not isinstance(seats, list | tuple) or not all(isinstance(seat, str) and seat for seat in seats):
        raise fault_at(file, "SEATS", 'SEATS must name the seats, such as ("First", "Second")')
    if len(seats) != 2:
        raise InputError(
            f"{file.label}: it has {len(seats)} seat{'s' * (len(seats) != 1)}. {_ONLY_TWO_SEATS}."
        )
    facts = GameFacts(
        title=_one_line(_setting(file, "TITLE", file.name.partition(",")[0]), 100),
        seats=(_one_line(seats[0], 40), _one_line(seats[1], 40)),
        hidden=_setting(file, "HIDDEN", False),
        chance=_setting(file, "CHANCE", False),
        sha256=file.sha256,
        options=file.options,
    )
    return game_of(file, facts, inspect.cleandoc(module.__doc__ or ""))


def game_of(file: GameFile, facts: GameFacts, rules: str) -> Game:
    """From what is known of a file already. It is not run until a game of it starts."""
    digest = hashlib.sha256(f"{file.sha256} {file.source} {file.options}".encode()).hexdigest()[:16]
    return Game(
        name=file.name,
        key=f"{file.name}@{digest}",
        facts=facts,
        rules=rules,
        file=file,
        begin=partial(PluginPosition, file, facts),
    )


def module_of(file: GameFile) -> ModuleType:
    return _run(file.label, file.source)


def fault_at(file: GameFile, start: str, cause: str) -> guard.GameFault:
    """At the line that begins with these words."""
    found = re.search(rf"^[ \t]*{start}\b", file.source, re.MULTILINE)
    return guard.fault(file.label, found and file.source.count("\n", 0, found.start()) + 1, cause)


class PluginPosition:
    """Its start is the moves of an opening, a line each."""

    def __init__(self, file: GameFile, facts: GameFacts, start: str, deal: int) -> None:
        self._file, self._facts = file, facts
        self.turn = Colour.WHITE
        self.state = guard.call(
            file.label, module_of(file).State, deal if facts.secret else 0, **file.options
        )
        self.reread()
        for move in start.splitlines():
            if not self.is_legal(move):
                raise fault_at(
                    file, "OPENINGS", f"the opening {start.splitlines()} has the illegal move {move!r}"
                )
            self.push(move)

    def fen(self) -> str:
        return self.view(None)

    def view(self, colour: Colour | None) -> str:
        if colour not in self._views:
            view = self._ask("view", colour and colour.seat)
            if not isinstance(view, str):
                raise self._wrong("view", f"must return text, not {_kind(view)}")
            if len(view) > VIEW_CHARACTERS:
                raise self._wrong("view", f"returned more than {format_size(VIEW_CHARACTERS)}")
            self._views[colour] = view.encode(errors="replace").decode()
        return self._views[colour]

    def picture(self, colour: Colour | None) -> Picture | None:
        drawn = self._ask("picture", colour and colour.seat) if hasattr(self.state, "picture") else None
        try:
            return None if drawn is None else Picture.model_validate(drawn)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"][:3]))
            raise self._wrong(
                "picture", f"cannot be drawn ({where and where + ': '}{problem['msg']})"
            ) from None

    def shown(self) -> Shown:
        spectator, *seats = (
            Scene(view=self.view(colour), picture=self.picture(colour))
            for colour in (None, *(Colour if self._facts.hidden else ()))
        )
        return Shown(
            to_move=None if self.scores else self.turn.seat,
            spectator=spectator,
            seats=(seats[0], seats[1]) if seats else None,
        )

    def legal_moves(self) -> list[str]:
        return list(self._moves)

    def is_legal(self, move: str) -> bool:
        return move in self._moves

    def is_capture(self, move: str) -> bool:
        return False

    def notation(self, move: str) -> str:
        return move

    def push(self, move: str) -> None:
        self._ask("play", move)
        self.reread()

    def ending(self, draws: DrawRules) -> Ending | None:
        if self.scores is None:
            return None
        first, second = self.scores
        winner = Colour.WHITE if first > second else Colour.BLACK
        reason = self._ask("reason") if callable(getattr(self.state, "reason", None)) else None
        if not isinstance(reason, str | None):
            raise self._wrong("reason", f"must return text, not {_kind(reason)}")
        score = f"{max(self.scores):g} to {min(self.scores):g}"
        usual = "The game was drawn." if first == second else f"{self._facts.label(winner)} won, {score}."
        result = Result.DRAW if first == second else Result.win_for(winner)
        return Ending(result, Termination.GAME_OVER, _one_line(reason or usual, 300))

    def material_lead(self) -> None:
        return None

    def can_win(self, colour: Colour) -> bool:
        return True

    def reread(self) -> None:
        self._views: dict[Colour | None, str] = {}
        self._moves: list[str] = []
        self.scores = self._read_scores()
        if self.scores is not None:
            return
        seat = self._ask("to_move")
        if isinstance(seat, list | tuple | set):
            raise self._wrong(
                "to_move", f"returned {_kind(seat)}, as for simultaneous moves. {_ONLY_TWO_SEATS}"
            )
        if not isinstance(seat, numbers.Integral) or seat not in (0, 1):
            raise self._wrong("to_move", f"must return 0 or 1, not {seat!r:.40}. {_ONLY_TWO_SEATS}")
        self.turn = Colour.BLACK if seat else Colour.WHITE
        self._moves = self._read_moves()

    def _read_scores(self) -> list[float] | None:
        scores = self._ask("scores")
        if scores is None:
            return None
        if not isinstance(scores, list | tuple) or not all(isinstance(s, numbers.Real) for s in scores):
            raise self._wrong("scores", f"must return None or a list of numbers, not {scores!r:.40}")
        if len(scores) != 2:
            raise self._wrong("scores", f"must return two numbers, not {len(scores)}. {_ONLY_TWO_SEATS}")
        if not all(abs(score) < math.inf for score in scores):
            raise self._wrong("scores", f"must return finite numbers, not {scores!r:.40}")
        return [float(score) for score in scores]

    def _read_moves(self) -> list[str]:
        moves = self._ask("legal_moves")
        if not isinstance(moves, list | tuple):
            raise self._wrong("legal_moves", f"must return a list of strings, not {_kind(moves)}")
        if not moves:
            raise self._wrong("legal_moves", "offers no move, though scores() says that the game is not over")
        if len(moves) > MOST_MOVES:
            raise self._wrong("legal_moves", f"offers more than {MOST_MOVES:,} moves")
        for move in moves:
            if not isinstance(move, str):
                raise self._wrong(
                    "legal_moves", f"must return strings, not {_kind(move)} such as {move!r:.40}"
                )
            if not (0 < len(move) <= MOVE_CHARACTERS and move.isprintable() and move == move.strip()):
                rule = f"one line of 1 to {MOVE_CHARACTERS} characters, with no space around it"
                raise self._wrong("legal_moves", f"offers {move!r:.40}, but a move is {rule}")
        return list(moves)

    def _ask(self, method: str, *arguments: object) -> Any:
        return guard.call(self._file.label, getattr(self.state, method), *arguments)

    def _wrong(self, method: str, cause: str) -> guard.GameFault:
        return guard.fault(
            self._file.label, guard.line_of(getattr(self.state, method)), f"{method}() {cause}"
        )


@cache
def _run(label: str, source: str) -> ModuleType:
    module = ModuleType(f"_tiltyard_game_{hashlib.sha256(f'{label} {source}'.encode()).hexdigest()[:16]}")
    # Dataclasses look their module up while they are made.
    sys.modules[module.__name__] = module
    guard.call(label, exec, guard.call(label, compile, source, label, "exec"), vars(module))
    return module


def _setting(file: GameFile, name: str, default: Any) -> Any:
    value = getattr(module_of(file), name, default)
    if type(value) is not type(default):
        wanted = "True or False" if isinstance(default, bool) else "text"
        raise fault_at(file, name, f"{name} must be {wanted}, not {_kind(value)}")
    return value


def _check_options(file: GameFile, state: Callable[..., object]) -> None:
    signature = inspect.signature(state)
    if not signature.parameters:
        raise fault_at(file, "(def __init__|class State)", "State must take a seed: __init__(self, seed)")
    try:
        signature.bind(0, **file.options)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[1:]) or "none"
        raise InputError(f"{file.label}: {error}. Its options are: {known}.") from None


def openings_of(file: GameFile) -> list[str]:
    """The usual start, if it has none."""
    openings = getattr(module_of(file), "OPENINGS", None) or [[]]
    if (
        not isinstance(openings, list | tuple)
        or len(openings) > MOST_OPENINGS
        or not all(isinstance(moves, list | tuple) for moves in openings)
        or not all(isinstance(move, str) for moves in openings for move in moves)
    ):
        raise fault_at(
            file, "OPENINGS", f"OPENINGS must be a list of at most {MOST_OPENINGS:,} lists of moves"
        )
    return ["\n".join(moves) for moves in openings]


def _one_line(text: str, most: int) -> str:
    return " ".join(printable(text).split())[:most]


def _kind(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"
