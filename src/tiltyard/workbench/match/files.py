"""A match's output files, and resuming from them. The record file is the only state."""

import glob
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tiltyard.arena.host_locks import try_lock_file
from tiltyard.faults import InputError
from tiltyard.files import cache_dir
from tiltyard.games import Termination
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn.writing import to_pgn
from tiltyard.workbench.match.playing import SEED_TAG, Match

_SETTINGS = {
    "match.first": "the first agent",
    "match.second": "the second agent",
    "match.game": "the game",
    "match.rules": "the rules or the clock",
    SEED_TAG: "the seed",
    "match.openings": "the openings",
    "match.snapshot": "the snapshot setting",
    "match.test": "the tuning's ranges or games, or the test's bounds",
}


def review_path(games: Path) -> Path:
    return games.with_name(f"{games.stem}.review.html")


def _draft_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def recorded_seed(path: Path) -> int | None:
    for record in jsonl.scan(path) if path.is_file() else ():
        seed = record.tags.get(SEED_TAG, "")
        return int(seed) if len(seed) < 100 and seed.removeprefix("-").isdecimal() else None
    return None


@dataclass(frozen=True)
class MatchFiles:
    jsonl: Path | None = None
    pgn: Path | None = None
    resume: bool = False
    # The command's other output, such as a page.
    others: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.resume and self.jsonl is None:
            raise InputError("--resume reads the match's record file. Name it with --jsonl FILE.")
        if self.jsonl and self.pgn and self.jsonl.resolve() == self.pgn.resolve():
            raise InputError("--jsonl and --pgn name the same file. Give each its own.")
        for path in self._paths:
            if path.is_dir():
                raise InputError(f"{path} is a folder. Name a file to write the games to.")

    @property
    def _paths(self) -> list[Path]:
        return [path for path in (self.jsonl, self.pgn) if path]

    def own_files(self) -> list[Path]:
        """These are no part of an agent, even when they lie in its folder."""
        earlier = [
            kept
            for path in (*self._paths, *self.others)
            for kept in path.parent.glob(f"{glob.escape(path.stem)}.old*{glob.escape(path.suffix)}")
        ]
        return (
            self._paths
            + [*self.others, *earlier]
            + [made(path) for path in self._paths for made in (review_path, _draft_path)]
        )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two matches that wrote to one file would spoil it for both."""
        with ExitStack() as stack:
            for path in self._paths:
                with writing(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    if path.is_file() or not path.exists():
                        stack.enter_context(_lock(path))
                        path.open("ab").close()
            yield

    def begin(
        self,
        match: Match,
        sandbox: str | None,
        on_game: Callable[[GameRecord], None],
        notify: Callable[[str], None],
    ) -> set[int]:
        """Makes the files ready to be added to. Passes on the games they hold, and returns their numbers."""
        if self.resume and self.jsonl and self.jsonl.is_file():
            return self._resume(self.jsonl, match, sandbox, on_game, notify)
        self.begin_afresh(notify)
        return set()

    def begin_afresh(self, notify: Callable[[str], None]) -> None:
        for path in self._paths:
            _set_aside(path, notify)

    def write(self, record: GameRecord) -> None:
        if self.jsonl:
            jsonl.append(self.jsonl, record)
        if self.pgn:
            with writing(self.pgn), self.pgn.open("ab") as file:
                file.write(to_pgn(record).encode())

    def _resume(
        self,
        path: Path,
        match: Match,
        sandbox: str | None,
        on_game: Callable[[GameRecord], None],
        notify: Callable[[str], None],
    ) -> set[int]:
        """Writes both files anew from the whole games, since either may have been cut off."""
        played: set[int] = set()
        pgn = self.pgn if self.pgn and self.pgn.is_file() else None
        with ExitStack() as stack:
            add_line = stack.enter_context(_replacing(path))
            add_pgn = stack.enter_context(_replacing(pgn, notify)) if pgn else None
            for record, line in jsonl.scan_lines(path):
                if (
                    record.termination in (Termination.CANCELLED, Termination.STOPPED)
                    and SEED_TAG in record.tags
                ):
                    continue
                _check_belongs(record, match, sandbox, path)
                if record.number in played:
                    continue
                played.add(record.number)
                add_line(line + "\n")
                if add_pgn:
                    add_pgn(to_pgn(record))
                on_game(record)
        return played


def _check_belongs(record: GameRecord, match: Match, sandbox: str | None, path: Path) -> None:
    if SEED_TAG not in record.tags or record.number < 1:
        raise InputError(f"{path}: cannot be resumed, because it holds games that are not from a match.")
    changed = [label for tag, label in _SETTINGS.items() if record.tags.get(tag) != match.tags[tag]]
    if not changed and record.start_fen != match.opening(record.number):
        changed.append("the openings")
    if sandbox and record.sandbox and record.sandbox != sandbox:
        changed.append("the sandbox")
    if changed:
        raise InputError(
            f"{path}: cannot be resumed, because {' and '.join(changed)} changed. "
            "Put that back, or begin a new match without --resume."
        )
    if record.number > match.games:
        raise InputError(f"{path}: already holds game {record.number}. Ask for at least that many --games.")


def _set_aside(path: Path, notify: Callable[[str], None]) -> None:
    """Hours of games are not lost to a forgotten --resume."""
    if path.is_file() and path.stat().st_size:
        real = path.resolve()
        names = (real.with_name(f"{real.stem}.old{count}{real.suffix}") for count in itertools.count(1))
        with writing(path):
            kept = real.rename(next(name for name in names if not name.exists()))
            real.touch()
        notify(f"{path} was not empty. What it held is now in {kept.name}.")


@contextmanager
def _replacing(path: Path, notify: Callable[[str], None] | None = None) -> Iterator[Callable[[str], object]]:
    """Replaces the file at the end, or not at all. With `notify`, keeps it if it holds anything else."""
    real = path.resolve()
    draft = _draft_path(real)
    with writing(path):
        try:
            with draft.open("wb") as file:
                yield lambda text: file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if notify and not _begins_with(draft, real):
                _set_aside(path, notify)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


def _begins_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as longer, start.open("rb") as shorter:
        return all(longer.read(len(part)) == part for part in iter(lambda: shorter.read(1 << 16), b""))


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    name = f"match-{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]}"
    descriptor = try_lock_file(cache_dir() / "locks" / name)
    if descriptor is None:
        raise InputError(f"{path}: another match is writing to it. Wait, or name another file.")
    try:
        yield
    finally:
        os.close(descriptor)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None
