"""An agent behind the UCI protocol, for other programs to play with."""

import contextlib
import queue
import random
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from tiltyard.arena.asking import ask
from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.games import Colour, Position
from tiltyard.games.chess import CHESS
from tiltyard.players.base import EntrantFault, NewGame, Player, Request, Seat
from tiltyard.referee.clock import Clock

_COMMANDS = (
    "uci",
    "isready",
    "ucinewgame",
    "position",
    "go",
    "stop",
    "ponderhit",
    "quit",
    "setoption",
    "debug",
)
_NUMBER = re.compile(r"-?[0-9]{1,10}")
_NO_MOVE = "0000"
# The other program judges time. This much later, the agent is taken to hang.
_GRACE_S = 5


@dataclass(frozen=True)
class Setting:
    start_fen: str
    moves: tuple[str, ...]
    position: Position


def parse_position(words: list[str]) -> Setting:
    split = words.index("moves") if "moves" in words else len(words)
    start, moves = words[:split], words[split + 1 :]
    if start != ["startpos"] and (start[:1] != ["fen"] or len(start) < 2):
        raise InputError("Write `position startpos` or `position fen FEN`, and then any moves.")
    position = CHESS.start(" ".join(start[1:]) or None)
    start_fen = position.fen()
    for move in moves:
        if not position.is_legal(move):
            raise InputError(f"{move[:20]!r} is not a legal move in {position.fen()}.")
        position.push(move)
    return Setting(start_fen, tuple(moves), position)


def parse_go(words: list[str], setting: Setting, seat: Seat) -> Request:
    """No contract has a depth or a node count. Without a time, the agent gets its rule set's full clock."""
    given = {key: int(value) for key, value in pairwise(words) if _NUMBER.fullmatch(value)}
    colour, usual = setting.position.turn, Clock(seat.rules)
    clock_ms = given.get(f"{colour[0]}time")
    if "movetime" in given:
        clock_ms = min(given["movetime"], given["movetime"] if clock_ms is None else clock_ms)
    clock_ms = usual.left_ms if clock_ms is None else max(1, clock_ms)
    limits_s = [seat.rules.move_limit_s, clock_ms and clock_ms / 1000 + _GRACE_S]
    return Request(
        fen=setting.position.fen(),
        colour=colour,
        history=setting.moves,
        clock_ms=clock_ms,
        opponent_clock_ms=given.get(f"{colour.other[0]}time", clock_ms),
        increment_ms=max(0, given.get(f"{colour[0]}inc", 0)),
        thinking_s=None,
        limit_s=min(filter(None, limits_s), default=_GRACE_S),
    )


class UciSession:
    """Commands are obeyed in order. Only `isready` overtakes a search, as the protocol asks."""

    def __init__(self, player: Player, seat: Seat, write: Callable[[str], None]) -> None:
        self._player, self._seat, self._write = player, seat, write
        self._writing = threading.Lock()
        self._searching = threading.Event()
        self._setting: Setting | None = parse_position(["startpos"])
        self._started = self._used = self._failed = False
        # After `go infinite` or `go ponder`, the move may not be told until it is asked for.
        self._withheld: str | None = None

    def run(self, lines: Iterable[str]) -> None:
        commands: queue.Queue[list[str]] = queue.Queue(maxsize=1000)
        threading.Thread(target=self._listen, args=(lines, commands), name="uci", daemon=True).start()
        while True:
            # Windows delivers Ctrl-C only between waits.
            with contextlib.suppress(queue.Empty):
                command, *words = commands.get(timeout=0.2)
                if command == "quit":
                    return
                self._obey(command, words)

    def _listen(self, lines: Iterable[str], commands: "queue.Queue[list[str]]") -> None:
        try:
            for line in lines:
                # The protocol says to skip unknown words and read on.
                words = line.lstrip("\ufeff").split()
                words = next((words[at:] for at, word in enumerate(words) if word in _COMMANDS), [])
                if words == ["isready"] and self._searching.is_set():
                    self._send("readyok")
                elif words:
                    commands.put(words)
                if words[:1] == ["quit"]:
                    return
        finally:
            commands.put(["quit"])

    def _obey(self, command: str, words: list[str]) -> None:
        if command == "uci":
            self._send(f"id name {self._seat.agent.name}", "id author its entrant, through Tiltyard", "uciok")
        elif command == "isready":
            self._start()
            self._send("readyok")
        elif command == "ucinewgame" and self._used:
            self._end()
        elif command == "position":
            try:
                self._setting = parse_position(words)
            except InputError as error:
                self._setting = None
                self._tell(str(error))
        elif command == "go":
            self._release()
            self._withheld = self._search(words)
            if not {"infinite", "ponder"} & set(words):
                self._release()
        elif command in ("stop", "ponderhit"):
            self._release()

    def _start(self) -> bool:
        try:
            if not self._started:
                setting = self._setting or parse_position(["startpos"])
                self._player.launch()
                self._player.new_game(
                    NewGame(CHESS.name, setting.start_fen, Colour.WHITE, random.getrandbits(48))
                )
            elif self._failed:
                self._player.recover()
        except EntrantFault as fault:
            self._tell(f"{self._player.take_output()}\nThe agent {fault.reason} while starting.")
            self._end()
            return False
        self._tell(self._player.take_output())
        self._started, self._failed = True, False
        return True

    def _end(self) -> None:
        self._player.resume()
        self._player.end_game()
        self._started = self._used = self._failed = False

    def _search(self, words: list[str]) -> str:
        setting = self._setting
        if setting is None or not (legal := setting.position.legal_moves()):
            return _NO_MOVE
        self._searching.set()
        try:
            self._player.resume()
            if not self._start():
                return _NO_MOVE
            answer = ask(self._player, setting.position, parse_go(words, setting, self._seat))
        finally:
            self._searching.clear()
        self._used, self._failed = True, bool(answer.fault)
        if not self._seat.rules.ponder and not self._failed:
            self._player.suspend()
        self._tell(answer.output)
        if answer.move:
            # No contract gives a score, and fastchess warns at every move that has none.
            lead = (setting.position.material_lead() or 0) * (
                1 if setting.position.turn is Colour.WHITE else -1
            )
            self._send(f"info depth 1 score cp {100 * lead} time {round(answer.ms)} pv {answer.move}")
            return answer.move
        self._tell(f"The agent {answer.fault}.")
        if self._seat.rules.failed_move != "substitute":
            return _NO_MOVE
        return random.choice([move for move in legal if setting.position.is_capture(move)] or legal)

    def _release(self) -> None:
        if self._withheld:
            self._send(f"bestmove {self._withheld}")
        self._withheld = None

    def _tell(self, text: str) -> None:
        """Whatever an agent prints stays a remark, and can never pass for a command."""
        self._send(*(f"info string {line}" for line in printable(text).splitlines() if line.strip()))

    def _send(self, *lines: str) -> None:
        with self._writing:
            for line in lines:
                self._write(line)
