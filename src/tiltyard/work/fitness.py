"""Whether a machine is fit to play. One that is not takes no games, and tests itself until it is."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.files import MB
from tiltyard.games import Game, Termination
from tiltyard.records.game import GameRecord
from tiltyard.referee.scoresheet import cancelled

_FIRST_REST_S, _LONGEST_REST_S = 2, 600
_CHECKING = "It is checking its machine."


@dataclass
class Streak:
    faults_in_a_row: list[str] = field(default_factory=list)
    played_well: bool = False

    def note_game(self, fault: str | None) -> None:
        if fault is None:
            self.faults_in_a_row.clear()
            self.played_well = True
        else:
            self.faults_in_a_row.append(fault)

    def note_record(self, record: GameRecord, game: Game) -> None:
        """A game that was stopped, or whose own file failed, says nothing of the machine."""
        if record.termination is not Termination.STOPPED and not is_fault_of_file(record, game):
            self.note_game(record.reason if record.termination is Termination.CANCELLED else None)


def is_fault_of_file(record: GameRecord, game: Game) -> bool:
    return bool(record.plugin) and record.reason.startswith(cancelled(game.file.label).reason)


def require_room(folder: Path) -> None:
    """For a bundle. Raises PlatformFault."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            os.write(probe.fileno(), bytes(MB))
            os.write(probe.fileno(), b"\0")
    except OSError as error:
        raise PlatformFault(f"Cannot write to {folder}: {error.strerror}.") from None


class Fitness:
    def __init__(
        self,
        streak: Streak,
        check: Callable[[], None],
        say: Callable[[str], None],
        *,
        tolerated: int = 3,
        checked: bool = False,
    ) -> None:
        """`check` raises PlatformFault if the machine is unfit."""
        self._streak, self._check, self._say, self._tolerated = streak, check, say, tolerated
        self._problem = "" if checked else _CHECKING
        self._rest_s = 0.0
        self._check_at = 0.0

    @property
    def problem(self) -> str:
        """Empty if it is fit."""
        faults = self._streak.faults_in_a_row[:]
        if not self._problem and len(faults) >= self._tolerated:
            return f"{len(faults)} games in a row had a platform fault. The last: {faults[-1]}"
        return self._problem

    def tend(self) -> None:
        self.withdraw(self.problem)
        if not self._problem or time.monotonic() < self._check_at:
            return
        try:
            self._check()
        except PlatformFault as fault:
            self._rest(str(fault))
            return
        if self._problem != _CHECKING:
            self._say("passed its check, and plays again")
        self._streak.faults_in_a_row.clear()
        self._problem = ""

    def withdraw(self, problem: str) -> None:
        if problem and not self._problem:
            self._rest(problem)

    def _rest(self, problem: str) -> None:
        """The rests grow until a game goes well, since a trial does not meet every kind of fault."""
        if self._streak.played_well:
            self._streak.played_well, self._rest_s = False, 0
        self._rest_s = min(2 * self._rest_s or _FIRST_REST_S, _LONGEST_REST_S)
        self._problem, self._check_at = problem, time.monotonic() + self._rest_s
        self._say(f"takes no games for {self._rest_s:g} s: {problem}")
