"""Writes a running game's events. While nobody is watching, the moves stay in the worker's memory."""

import contextlib
import itertools
import logging
import threading
import time
from collections.abc import Iterator
from datetime import datetime

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from tiltyard.games import Termination
from tiltyard.league import database, statements
from tiltyard.league.jobs import stopping
from tiltyard.league.play import events
from tiltyard.league.play.models import Attempt, Game
from tiltyard.league.play.results import complete_record, hold, record_held
from tiltyard.records.events import Event, Loading, Moved, Started, Waiting
from tiltyard.records.game import GameRecord

log = logging.getLogger(__name__)

_BATCH_EVERY_S = 0.04
# Agents that load as quickly as this cost an unwatched game one write before its end, and not two.
_OPENING_WITHIN_S = 0.5
_LOOK_EVERY_S = 0.25
_RETRY_AFTER_S = 0.5
_CHECKPOINT_EVERY_S = 30.0
# Written whether or not anyone is watching.
_OPENING = (Loading, Started)


class Scribe:
    """Writes in batches, in a thread of its own, so that no clock ever waits for the database."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.stop = threading.Event()
        self._is_watched = game.is_watched(timezone.now())
        self._is_behind = False
        self._news, self._finished = threading.Event(), threading.Event()
        self._drafter: events.Drafter | None = None
        self._taken: list[tuple[Event, int]] = []
        # How many of those have been drafted, and the drafts that the database does not have yet.
        self._drafted = 0
        self._unwritten: list[events.Draft] = []
        self._checkpoint_at = time.monotonic()
        self._bare_moves: list[object] = []

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name=f"scribe-{self.game.pk}", daemon=True)
        thread.start()
        try:
            with _lookout.minding(self):
                yield
        finally:
            self._finished.set()
            self._news.set()
            thread.join()

    def take(self, event: Event) -> None:
        if isinstance(event, Waiting):
            return
        self._taken.append((event, events.now_ms()))
        if self._is_watched or not self._is_behind or isinstance(event, _OPENING) or self._owes_checkpoint():
            self._news.set()

    def notice(self, *, is_watched: bool) -> None:
        if is_watched != self._is_watched:
            self._is_watched = is_watched
            self._news.set()

    def write_all(self) -> None:
        """Before a platform fault is recorded, since its record is made from the events."""
        self._draft(everything=True)
        if self._unwritten:
            write_events(self.game, self._unwritten)

    @transaction.atomic
    def record(self, record: GameRecord) -> bool:
        """Returns False if the attempt had already ended. It may be called again after an error."""
        held = hold(self.game.pk, self.game.attempt)
        if held is None:
            complete_record(self.game.pk, self.game.attempt, record, self._moves_by)
            return False
        is_watched = held.watched_until is not None and held.is_watched(database.now())
        is_behind = not is_watched and record.termination is not Termination.CANCELLED
        try:
            self._draft(everything=not is_behind)
            if self._unwritten:
                with transaction.atomic():
                    events.insert(held, self._unwritten)
            _note_progress(held, self._unwritten, is_behind=is_behind)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            log.exception("game %s: its last events are lost, and its result is kept", self.game.pk)
        fens = [event.fen for event, _ in self._taken if isinstance(event, Moved)]
        record_held(held, record, last_fen=fens[-1] if fens and len(fens) == len(record.moves) else "")
        return True

    def _moves_by(self, moment: datetime) -> int:
        """The moment is by the database's clock, which this machine's may differ from."""
        until_ms = events.now_ms() - 1000 * (database.now() - moment).total_seconds()
        return sum(isinstance(event, Moved) and at_ms <= until_ms for event, at_ms in self._taken)

    def _run(self) -> None:
        try:
            if self._news.wait() and not self._is_watched:
                self._finished.wait(_OPENING_WITHIN_S)
            while self._news.wait() and not self._finished.is_set():
                self._news.clear()
                try:
                    self._write()
                    database.release()
                except (DatabaseError, InterfaceError) as error:
                    about = {"game": self.game.pk}
                    log.warning(
                        "game %s: its moves wait for the database: %s", self.game.pk, error, extra=about
                    )
                    connection.close()
                    self._news.set()
                    self._finished.wait(_RETRY_AFTER_S)
                if self._finished.wait(_BATCH_EVERY_S):
                    return
        finally:
            connection.close()

    def _write(self) -> None:
        if not self._taken:
            return
        is_behind = not self._is_watched
        self._draft(everything=not is_behind)
        if self._unwritten or is_behind != self._is_behind:
            if not write_events(self.game, self._unwritten, is_behind=is_behind):
                self.stop.set()
            self._unwritten.clear()
            self._is_behind = is_behind
        elif is_behind and self._owes_checkpoint():
            self._checkpoint()

    def _draft(self, *, everything: bool) -> None:
        new = self._taken[self._drafted :]
        for item in itertools.takewhile(lambda item: everything or isinstance(item[0], _OPENING), new):
            self._drafter = self._drafter or events.Drafter(self.game)
            if draft := self._drafter.draft(*item):
                self._unwritten.append(draft)
            self._drafted += 1

    def _owes_checkpoint(self) -> bool:
        return time.monotonic() - self._checkpoint_at > _CHECKPOINT_EVERY_S

    def _checkpoint(self) -> None:
        moves = [event.move for event, _ in self._taken[:] if isinstance(event, Moved)]
        self._bare_moves += [
            events.storable(move.model_dump(mode="json", exclude={"output", "notes"}, exclude_defaults=True))
            for move in moves[len(self._bare_moves) :]
        ]
        running = {"game_id": self.game.pk, "number": self.game.attempt, "ended_at": None}
        statements.update(Attempt, running, checkpoint=self._bare_moves)
        self._checkpoint_at = time.monotonic()


class Lookout:
    """Asks which games are watched and which must stop, in one query for all of a worker's games."""

    def __init__(self) -> None:
        self._scribes: set[Scribe] = set()
        self._lock = threading.Lock()
        self._is_looking = False

    @contextlib.contextmanager
    def minding(self, scribe: Scribe) -> Iterator[None]:
        with self._lock:
            if not self._is_looking:
                threading.Thread(target=self._run, name="lookout", daemon=True).start()
                self._is_looking = True
            self._scribes.add(scribe)
        try:
            yield
        finally:
            with self._lock:
                self._scribes.remove(scribe)

    def _run(self) -> None:
        while scribes := self._next_round():
            try:
                self._look(scribes)
                database.release()
            except Exception as error:
                log.warning("could not ask about the running games: %s", error)
                connection.close()
        connection.close()

    def _next_round(self) -> list[Scribe]:
        time.sleep(_LOOK_EVERY_S)
        with self._lock:
            self._is_looking = bool(self._scribes)
            return list(self._scribes)

    def _look(self, scribes: list[Scribe]) -> None:
        if stopping.is_set():
            for scribe in scribes:
                scribe.stop.set()
            return
        games = Game.objects.unfinished().filter(pk__in=[scribe.game.pk for scribe in scribes])
        rows = games.values_list("pk", "attempt", "watched_until")
        now = database.now()
        watched = {(pk, attempt): until is not None and until > now for pk, attempt, until in rows}
        for scribe in scribes:
            if (is_watched := watched.get((scribe.game.pk, scribe.game.attempt))) is None:
                scribe.stop.set()
            else:
                scribe.notice(is_watched=is_watched)


_lookout = Lookout()


@transaction.atomic
def write_events(game: Game, drafts: list[events.Draft], *, is_behind: bool = False) -> bool:
    """Returns False, and writes nothing, if this attempt is no longer the current one."""
    held = hold(game.pk, game.attempt)
    if held is None:
        return False
    _note_progress(held, drafts, is_behind=is_behind)
    events.append(held, drafts, also_save=events.PROGRESS)
    return True


def _note_progress(held: Game, drafts: list[events.Draft], *, is_behind: bool) -> None:
    if drafts:
        held.status, held.started_at = Game.Status.RUNNING, held.started_at or timezone.now()
    for draft in drafts:
        held.plies = draft.data["ply"] if draft.kind == "move" else held.plies
        if draft.sealed:
            held.scene = events.storable(draft.sealed["shown"]["spectator"])
        elif draft.kind == "move":
            held.fen = draft.data["fen"]
    held.is_behind = is_behind
