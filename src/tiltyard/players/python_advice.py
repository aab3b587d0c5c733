"""The mistakes that authors make in Python, whatever the contract, and the fix for each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tiltyard.games import Termination, get_game
from tiltyard.games.chess import CHESS
from tiltyard.players.base import Seat
from tiltyard.players.mishap import Mishap

_OWN_LINE = re.compile(r'^  File "/(?:agent|model)/([^"\n]{1,100})", line (\d{1,9}).*\n(.*)', re.MULTILINE)


def advise(mishap: Mishap, functions: str, own_mistakes: Sequence[tuple[str, str]]) -> str | None:
    if mishap.kind is Termination.ILLEGAL_MOVE:
        return _for_wrong_move(mishap)
    raised = raised_in(mishap) if mishap.kind is Termination.CRASH else None
    if raised is None:
        return None
    if raised.is_wrong_call:
        return f"Use exactly {functions}."
    if missing := re.match(r"ModuleNotFoundError: No module named '(\w{1,60})'", raised.summary):
        return for_missing_import(mishap.seat, missing[1])
    game = get_game(mishap.game)
    if game is not CHESS and "chess.Board" in raised.source:
        what = "the view" if game.is_plugin else "the FEN's rows"
        return f"The chess library cannot read a {game.name} position. Read {what} yourself."
    place = raised.place or "the traceback's last line"
    for pattern, fix in (*own_mistakes, *_PYTHON_MISTAKES):
        if found := re.search(pattern, raised.summary):
            return fix.format(*found.groups(), place=place, functions=functions)
    return f"Look at {place}. The traceback is in the log."


def for_missing_import(seat: Seat, name: str) -> str:
    terms = seat.agent.terms
    own = f"If {name} is a file of your own, put it beside your entry point."
    if terms.installs_requirements and seat.rules.requirements:
        return f"Add the package that provides {name} to requirements.txt, or drop the import. {own}"
    *most, last = "chess", "numpy", *terms.libraries
    libraries = f"{', '.join(most)} and {last}"
    return f"Drop the import: nothing can be installed, and the libraries are {libraries}. {own}"


@dataclass(frozen=True)
class Raised:
    """A Python exception, as its traceback shows it."""

    # Such as "KeyError: 'e4'".
    summary: str
    # The innermost line of the agent's own files. Both are empty if the traceback has none.
    place: str
    source: str

    @property
    def is_wrong_call(self) -> bool:
        return not self.place and bool(re.match(r"TypeError: \S+\(\) (?:takes|missing)", self.summary))


def raised_in(mishap: Mishap) -> Raised | None:
    named = re.search(r"raised (\w+)", mishap.reason)
    if named is None:
        return None
    traceback = mishap.log.rpartition("Traceback (most recent call last)")[2]
    summaries = re.findall(rf"^(?:\w+\.){{0,9}}({named[1]}\b.{{0,300}})", traceback, re.MULTILINE)
    *_, (file, line, source) = ("", "", ""), *_OWN_LINE.findall(traceback)
    return Raised(summaries[-1] if summaries else named[1], file and f"line {line} of {file}", source)


# A pattern for the exception's summary, and the fix. The first wins.
_PYTHON_MISTAKES: tuple[tuple[str, str], ...] = (
    (r"has no function (?:get_move|load)\(", "Define {functions} in that file, outside any class."),
    (r"attempted relative import", "Import your own files with no dot, as in `import search`."),
    (r"Read-only file system|^PermissionError", "Only /tmp is writable. Write there, or not at all."),
    (
        r"^(?:URLError|gaierror|Connect\w*Error)|Network is unreachable",
        "There is no network. Put what it downloads among its own files.",
    ),
    (
        r"'str' object has no attribute '(?:legal_moves|turn|push|piece_at|pieces)'",
        "The position is a FEN string. Make a board of it with `chess.Board(fen)`.",
    ),
    (r"LegalMoveGenerator", "Make a list first: `list(board.legal_moves)`."),
    (r"^EOFError: EOF when reading", "Do not call input(). The position is an argument of get_move."),
    (
        r"^SystemExit",
        "Do not exit. Put what is only for your own runs under `if __name__ == '__main__':`.",
    ),
    (r"^(?:Syntax|Indentation|Tab)Error", "Correct the syntax at {place}."),
    (r"^NameError: name '(\w{1,60})'", "Import or define {0} before {place} uses it."),
    (r"^RecursionError", "Give the recursion at {place} a depth at which it stops."),
)


# A pattern for the referee's reason, and the fix. The first wins.
_WRONG_MOVES = (
    (r"returned a Move\b", "Return `move.uci()`, which is a string, and not the Move itself."),
    (r"returned None", "Make every path through get_move end in a `return` with a move."),
    (r"returned a (?:coroutine|generator)", "get_move is a plain function, with no `async` and no `yield`."),
    (
        r"move '[a-h]7[a-h]8'|move '[a-h]2[a-h]1'",
        "Choose among the legal moves of the position that you are given. "
        "In chess, a pawn that promotes names its piece, as in 'e7e8q'.",
    ),
    (
        r"move '(?:[a-h][1-8]){2}[qrbn]?'",
        "That is exact UCI, but not legal there. "
        "Choose among the legal moves of the position that you are given, for the side that is to move.",
    ),
    (
        r"move '(?:[KQRBN][a-h1-8]?x?[a-h][1-8]|(?:[a-h]x)?[a-h][1-8](?:=[QRBN])?|O-O(?:-O)?)[+#]?'",
        "That is SAN. Return exact UCI, such as 'g1f3', which `move.uci()` gives.",
    ),
)


def _for_wrong_move(mishap: Mishap) -> str:
    if get_game(mishap.game).is_plugin:
        return "Return one of the legal moves, as the very same string. `choose_move(turn)` gets them all."
    fixes = (fix for pattern, fix in _WRONG_MOVES if re.search(pattern, mishap.reason))
    return next(fixes, "Return a legal move as a string in exact UCI: lower case, such as 'e2e4' or 'e7e8q'.")
