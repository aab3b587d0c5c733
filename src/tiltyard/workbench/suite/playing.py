"""Putting a suite's positions to an agent. A file with a line for each answer is all that resuming needs."""

import json
import threading
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from tiltyard.arena.asking import Answer
from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import MB, read_text
from tiltyard.games import open_game
from tiltyard.intake.resolve import OnDownload
from tiltyard.players.base import Seat
from tiltyard.referee.game import Stopped
from tiltyard.work.orders import Ask
from tiltyard.work.pool import Pool
from tiltyard.workbench.agents import Conditions, load_agents
from tiltyard.workbench.match.files import MatchFiles, writing
from tiltyard.workbench.match.playing import digest, fingerprint
from tiltyard.workbench.suite.epd import read_suite

_RESULTS_LIMIT = 256 * MB
# Windows delivers Ctrl-C only between waits.
_POLL_S = 0.1


@dataclass(frozen=True)
class Attempt:
    # Its place in the suite, from 1.
    number: int
    id: str
    fen: str
    best: tuple[str, ...]
    avoid: tuple[str, ...]
    # None if the agent failed, and `fault` then says how.
    move: str | None
    fault: str
    ms: float
    solved: bool


@dataclass(frozen=True)
class SuiteResult:
    solved: int
    total: int
    positions: tuple[Attempt, ...]
    # The ids that this run solves and the other missed, and the reverse. None without another run.
    gained: tuple[str, ...] | None
    lost: tuple[str, ...] | None
    # How many positions are in both runs.
    shared: int | None


_ATTEMPT = TypeAdapter(Attempt)


class SuiteRun:
    def __init__(
        self,
        agent: str | Path,
        suite: Path,
        conditions: Conditions,
        files: MatchFiles,
        against: Path | None = None,
        on_download: OnDownload | None = None,
    ) -> None:
        """Every mistake is found here, before the first position."""
        self.game, self.files = open_game(conditions.game), files
        self.puzzles, self.unscored = read_suite(suite, self.game)
        if any(suite.resolve() == path.resolve() for path in files.own_files()):
            raise InputError(f"{suite} is the suite itself. Name another file to write to.")
        self._other = [attempt for attempt, _ in _read_attempts(against)] if against else None
        if against and not self._other:
            raise InputError(f"{against}: holds no answers. Give the suite.jsonl of an earlier run.")
        (loaded,), rules = load_agents([agent], self.game, conditions, files.own_files(), on_download)
        # What it learnt in one position must not help it in the next.
        self.seat = Seat(loaded, rules.changed(warm=False), snapshot=conditions.snapshot)
        puzzles = [[each.fen, each.best, each.avoid] for each in self.puzzles]
        self._settings = digest([fingerprint(self.seat), rules.model_dump(mode="json"), puzzles])
        self.attempts: dict[int, Attempt] = {}

    def begin(self, pool: Pool, notify: Callable[[str], None]) -> int:
        """The caller holds `files.claimed()`. Returns how many positions fit at once."""
        pool.prepare(self.seat, self.game.key)
        path = self.files.jsonl
        if path and self.files.resume:
            for attempt, settings in _read_attempts(path):
                if settings != self._settings:
                    raise InputError(
                        f"{path}: cannot be resumed, because the agent, the rules or the suite changed. "
                        "Put that back, or begin again without --resume."
                    )
                self.attempts[attempt.number] = attempt
        else:
            self.files.begin_afresh(notify)
        return pool.capacity(Ask(self.seat, self.game.key, self.game.start_fen))

    def answers(self, pool: Pool, at_once: int, stop: threading.Event) -> Generator[Attempt, None, None]:
        """Yields each once it is saved, until `stop` is set."""
        waiting = (number for number in range(1, len(self.puzzles) + 1) if number not in self.attempts)
        running: set[Future[Attempt]] = set()
        with ThreadPoolExecutor(at_once) as threads, suppress(Stopped):
            try:
                while not stop.is_set():
                    numbers = islice(waiting, at_once - len(running))
                    running |= {threads.submit(self._ask, pool, number, stop) for number in numbers}
                    if not running:
                        return
                    done, running = wait(running, _POLL_S, FIRST_COMPLETED)
                    # Ctrl-C may reach the agent too, so an answer that comes after it proves nothing.
                    for future in () if stop.is_set() else done:
                        yield self._save(future.result())
            finally:
                stop.set()

    def result(self) -> SuiteResult:
        attempts = tuple(self.attempts[number] for number in sorted(self.attempts))
        result = SuiteResult(sum(each.solved for each in attempts), len(attempts), attempts, None, None, None)
        if self._other is None:
            return result
        # By its move, so that both runs are judged by this suite's answers.
        moves = {each.fen: each.move for each in self._other}
        shared = [
            (each, self.puzzles[each.number - 1].is_solved_by(moves[each.fen]))
            for each in attempts
            if each.fen in moves
        ]
        gained = tuple(each.id for each, before in shared if each.solved and not before)
        lost = tuple(each.id for each, before in shared if before and not each.solved)
        return replace(result, gained=gained, lost=lost, shared=len(shared))

    def _ask(self, pool: Pool, number: int, stop: threading.Event) -> Attempt:
        puzzle = self.puzzles[number - 1]
        order = Ask(self.seat, self.game.key, puzzle.fen)
        try:
            answer: Answer = pool.run(order, stop=stop)
        except PlatformFault:
            # As a cancelled game is, it is tried once more.
            answer = pool.run(order, stop=stop)
        last_words = answer.output.strip().rpartition("\n")[2][:200]
        fault = f"{answer.fault} ({last_words})" if answer.fault and last_words else answer.fault
        solved = puzzle.is_solved_by(answer.move)
        return Attempt(
            number, **vars(puzzle), move=answer.move, fault=fault, ms=round(answer.ms, 3), solved=solved
        )

    def _save(self, attempt: Attempt) -> Attempt:
        if path := self.files.jsonl:
            line = json.dumps({"format": 1, "settings": self._settings} | asdict(attempt))
            with writing(path), path.open("a+b") as file:
                # A line that was cut off is ended first.
                file.seek(max(file.tell() - 1, 0))
                file.write(b"\n" * (file.read(1) not in (b"", b"\n")) + line.encode() + b"\n")
        self.attempts[attempt.number] = attempt
        return attempt


def _read_attempts(path: Path) -> list[tuple[Attempt, object]]:
    """From a run's own file, or from what `--json` printed. Each comes with its run's settings."""
    text = read_text(path, _RESULTS_LIMIT)
    try:
        if text.lstrip().startswith("{\n"):
            rows = json.loads(text)["positions"]
        else:
            lines = (line.strip(" \0") for line in text.split("\n"))
            rows = [json.loads(line) for line in lines if line and not (line[0] == "{" and line[-1] != "}")]
        return [(_ATTEMPT.validate_python(row), row.get("settings")) for row in rows]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path}: not the answers of a suite. Give its .jsonl, or what --json printed."
        ) from None
