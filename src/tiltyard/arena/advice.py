"""What to tell an author whose agent failed its check: the fix for the mistake that was made."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tiltyard.games import Termination, get_game
from tiltyard.games.chess import CHESS
from tiltyard.players.base import Seat
from tiltyard.referee.clock import Clock

_FUNCTIONS = {
    "zip": "`def get_move(fen, time_left_ms):` or `def choose_move(turn):`",
    "champion": "`def load(ctx):` and `def get_move(state, fen, player):`",
}
_LIBRARIES = {"zip": "chess, numpy, numba, onnxruntime and torch", "champion": "chess, numpy and torch"}
_OWN_LINE = re.compile(r'^  File "/(?:agent|model)/([^"\n]{1,100})", line (\d{1,9}).*\n(.*)', re.MULTILINE)


@dataclass(frozen=True)
class Mishap:
    seat: Seat
    game: str
    kind: Termination
    # The referee's words, such as "raised TypeError".
    reason: str
    # All that the agent printed. It is the agent's own text, and the advice goes to its owner alone.
    log: str

    @property
    def contract(self) -> str:
        return self.seat.agent.contract


def advise(mishap: Mishap) -> str:
    """Empty if there is nothing useful to add."""
    adviser = _ADVISERS.get(mishap.kind)
    return adviser(mishap) if adviser else ""


def for_missing_import(seat: Seat, name: str) -> str:
    contract = seat.agent.contract
    own = f"If {name} is a file of your own, put it beside your entry point."
    if contract == "zip" and seat.rules.requirements:
        return f"Add the package that provides {name} to requirements.txt, or drop the import. {own}"
    return f"Drop the import: nothing can be installed, and the libraries are {_LIBRARIES[contract]}. {own}"


@dataclass(frozen=True)
class _Raised:
    """A Python exception, as its traceback shows it."""

    # Such as "KeyError: 'e4'".
    summary: str
    # The innermost line of the agent's own files. Both are empty if the traceback has none.
    place: str
    source: str


def _raised(mishap: Mishap) -> _Raised | None:
    named = re.search(r"raised (\w+)", mishap.reason)
    if named is None:
        return None
    traceback = mishap.log.rpartition("Traceback (most recent call last)")[2]
    summaries = re.findall(rf"^(?:\w+\.){{0,9}}({named[1]}\b.{{0,300}})", traceback, re.MULTILINE)
    *_, (file, line, source) = ("", "", ""), *_OWN_LINE.findall(traceback)
    return _Raised(summaries[-1] if summaries else named[1], file and f"line {line} of {file}", source)


# A pattern for the exception's summary, the contract that it is for or None, and the fix. The first wins.
_PYTHON_MISTAKES: tuple[tuple[str, str | None, str], ...] = (
    (r"has no function (?:get_move|load)\(", None, "Define {functions} in that file, outside any class."),
    (r"attempted relative import", None, "Import your own files with no dot, as in `import search`."),
    (
        r"^FileNotFoundError",
        "champion",
        "Build the path in load: `ctx.model_dir / 'name'` for a file beside your code, or "
        "`ctx.data_dir / 'name'` for one in your data. Letter case matters.",
    ),
    (
        r"^FileNotFoundError",
        "zip",
        "Put the file in the zip, and open it as `Path(__file__).parent / 'name'`. Letter case matters.",
    ),
    (r"Read-only file system|^PermissionError", None, "Only /tmp is writable. Write there, or not at all."),
    (
        r"^(?:URLError|gaierror|Connect\w*Error)|Network is unreachable",
        None,
        "There is no network. Put what it downloads among its own files.",
    ),
    (r"SimpleNamespace", "champion", "ctx has only `ctx.model_dir`, `ctx.data_dir` and `ctx.game_type`."),
    (
        r"for \+: 'PosixPath' and 'str'",
        "champion",
        "ctx's folders are paths. Join with a slash, as in `ctx.model_dir / 'name'`.",
    ),
    (
        r"'str' object has no attribute '(?:legal_moves|turn|push|piece_at|pieces)'",
        None,
        "The position is a FEN string. Make a board of it with `chess.Board(fen)`.",
    ),
    (r"LegalMoveGenerator", None, "Make a list first: `list(board.legal_moves)`."),
    (r"^EOFError: EOF when reading", None, "Do not call input(). The position is an argument of get_move."),
    (
        r"^SystemExit",
        None,
        "Do not exit. Put what is only for your own runs under `if __name__ == '__main__':`.",
    ),
    (r"^(?:Syntax|Indentation|Tab)Error", None, "Correct the syntax at {place}."),
    (r"^NameError: name '(\w{1,60})'", None, "Import or define {0} before {place} uses it."),
    (r"^RecursionError", None, "Give the recursion at {place} a depth at which it stops."),
)


def _for_crash(mishap: Mishap) -> str:
    raised = _raised(mishap) if mishap.contract in _FUNCTIONS else None
    if raised is None:
        return "The process ended by itself. Read its last output in the log."
    if fix := _for_contract(mishap, raised):
        return fix
    place = raised.place or "the traceback's last line"
    for pattern, contract, fix in _PYTHON_MISTAKES:
        if contract in (None, mishap.contract) and (found := re.search(pattern, raised.summary)):
            return fix.format(*found.groups(), place=place, functions=_FUNCTIONS[mishap.contract])
    return f"Look at {place}. The traceback is in the log."


def _for_contract(mishap: Mishap, raised: _Raised) -> str | None:
    """Mistakes that the exception's summary alone does not give away."""
    if not raised.place and re.match(r"TypeError: \S+\(\) (?:takes|missing)", raised.summary):
        other = " For a champion, add `def load(ctx):` instead." if "missing" in raised.summary else ""
        return f"Use exactly {_FUNCTIONS[mishap.contract]}.{other if mishap.contract == 'zip' else ''}"
    if missing := re.match(r"ModuleNotFoundError: No module named '(\w{1,60})'", raised.summary):
        return for_missing_import(mishap.seat, missing[1])
    game = get_game(mishap.game)
    if game is not CHESS and "chess.Board" in raised.source:
        what = "the view" if game.is_plugin else "the FEN's rows"
        return f"The chess library cannot read a {game.name} position. Read {what} yourself."
    if not game.gives_state and "NoneType" in raised.summary and "state" in raised.source:
        return "turn.state is None in a game with chance or hidden information. Work from turn.view."
    if "'Turn' object has no attribute" in raised.summary:
        return "turn has seat, view, legal_moves, time_left_ms, increment_ms and state."
    if mishap.contract != "champion" or "NoneType" not in raised.summary:
        return None
    if "data_dir" in raised.source and mishap.seat.agent.data is None:
        return (
            "`ctx.data_dir` is None, because there is no data. For a file beside your code, use "
            "`ctx.model_dir`. Otherwise give a data folder with --data or, on a site, a data repo."
        )
    if re.search(r"\bstate\b", raised.source):
        return "state is whatever load returned. If that is None, end load with a `return`."
    return None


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


def _for_slow_move(mishap: Mishap) -> str:
    rules = mishap.seat.rules
    if rules.clock is None or Clock(rules).limit_s < rules.clock.base_s:
        return f"A move may take {Clock(rules).limit_s:g} s. Stop the search well before that."
    share = "a thirtieth of time_left_ms" if mishap.contract == "zip" else "a small share of that"
    return (
        f"It has {rules.clock.base_s:g} s for the whole game, and {rules.clock.increment_s:g} s more "
        f"after each move. Spend about {share} on one."
    )


def _for_slow_start(mishap: Mishap) -> str:
    return f"It must be ready within {mishap.seat.rules.init_limit_s:g} s. Load or compile less at start-up."


def _for_memory(mishap: Mishap) -> str:
    limit = f"It may use {mishap.seat.rules.memory_mb} MB, and files in /tmp count."
    return f"{limit} Load less, or shrink tables and caches."


_ADVISERS: dict[Termination, Callable[[Mishap], str]] = {
    Termination.CRASH: _for_crash,
    Termination.ILLEGAL_MOVE: _for_wrong_move,
    Termination.MOVE_TIMEOUT: _for_slow_move,
    Termination.FLAG: _for_slow_move,
    Termination.INIT_TIMEOUT: _for_slow_start,
    Termination.OUT_OF_MEMORY: _for_memory,
    Termination.MALFORMED_REPLY: lambda _: (
        "Return only the move, and write to no descriptor that you did not open."
    ),
}
