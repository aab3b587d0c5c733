"""Finding and starting a UCI engine. It is the user's or the operator's own program, so it has no sandbox."""

import os
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import chess.engine

from tiltyard.faults import InputError
from tiltyard.intake.transcript import Transcript
from tiltyard.sandbox.spec import describe_exit

_START_LIMIT_S = 60
_EXIT_WAIT_S = 1
# Debian's games folder and Homebrew's are often missing from PATH.
_USUAL_FOLDERS = ("/usr/games", "/usr/local/games", "/opt/homebrew/bin", "/usr/local/bin")
_INSTALL_HINTS = {
    "linux": "Install it with `sudo apt install stockfish`, or your system's package of that name",
    "darwin": "Install it with `brew install stockfish`",
    "win32": "Download it from stockfishchess.org and put stockfish.exe on PATH",
}
ENGINE_ERRORS = (chess.engine.EngineError, TimeoutError, OSError)


def find_stockfish() -> Path:
    if chosen := os.environ.get("TILTYARD_STOCKFISH"):
        if found := _which(chosen):
            return found
        raise InputError(f"TILTYARD_STOCKFISH is {chosen!r}, which is not a program. Correct it or unset it.")
    if found := _which("stockfish"):
        return found
    hint = _INSTALL_HINTS.get(sys.platform, "Install it")
    raise InputError(f"Stockfish was not found. {hint}, or set TILTYARD_STOCKFISH to its path.")


def stockfish_is_missing() -> bool:
    """A wrong TILTYARD_STOCKFISH does not count: that is a mistake, which `find_stockfish` reports."""
    return not (os.environ.get("TILTYARD_STOCKFISH") or _which("stockfish"))


def find_engine(program: str) -> Path:
    if program.lower() == "stockfish":
        return find_stockfish()
    if found := _which(program):
        return found
    raise InputError(f"There is no program {program[:200]!r}. Give its path, and make it executable.")


class Witness(Transcript):
    """What an engine said, and how it ended."""

    def __init__(self) -> None:
        super().__init__()
        self.exit_code: Future[int | None] = Future()

    def describe_death(self) -> str:
        with suppress(TimeoutError):
            return describe_exit(self.exit_code.result(_EXIT_WAIT_S))
        return "stopped answering"


def start_engine(command: Sequence[str], witness: Witness | None = None) -> chess.engine.SimpleEngine:
    """Raises one of ENGINE_ERRORS. The caller must close the engine, or the interpreter cannot exit."""
    seen = witness or Witness()

    class Witnessed(chess.engine.UciProtocol):
        def send_line(self, line: str) -> None:
            seen.sent(line)
            super().send_line(line)

        def line_received(self, line: str) -> None:
            seen.heard(line)
            super().line_received(line)

        def error_line_received(self, line: str) -> None:
            seen.heard(line)

        def connection_lost(self, exc: Exception | None) -> None:
            seen.exit_code.set_result(self.transport.get_returncode() if self.transport else None)
            super().connection_lost(exc)

    return chess.engine.SimpleEngine.popen(
        Witnessed, [str(find_engine(command[0])), *command[1:]], timeout=_START_LIMIT_S
    )


def _which(program: str) -> Path | None:
    program = str(Path(program).expanduser()) if program.startswith("~/") else program
    found = shutil.which(program) or shutil.which(program, path=os.pathsep.join(_USUAL_FOLDERS))
    return Path(found).absolute() if found else None
