"""One poller per web process reads new events, and every stream of a game shares what it read.

A stream keeps only its place in the game's list of frames, so a slow spectator holds up nobody.
"""

import asyncio
import contextlib
import json
import logging
import threading
from collections.abc import AsyncIterator, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection

from tiltyard.league import database
from tiltyard.league.play import events, watching
from tiltyard.league.play.models import Game
from tiltyard.league.play.retelling import retold

log = logging.getLogger(__name__)

POLL_S = 0.05
# While PostgreSQL announces new events, the poller reads only then, or after this long.
_QUIET_S = 1.0
_KEEP_ALIVE_S = 15
_closing = threading.Event()
# One thread, and so one database connection, however many are watching.
_reader = ThreadPoolExecutor(1, "poller")


def encode(kind: str, data: Mapping[str, Any], number: int | None = None) -> bytes:
    head = "" if number is None else f"id: {number}\n"
    return f"{head}event: {kind}\ndata: {json.dumps(data, separators=(',', ':'))}\n\n".encode()


@dataclass(frozen=True)
class Frame:
    number: int
    public: bytes
    colour: str | None = None
    private: bytes = b""

    def for_viewer(self, own: Collection[str]) -> bytes:
        return self.private if self.private and self.colour in own else self.public


@dataclass
class Channel:
    frames: list[Frame] = field(default_factory=list)
    is_over: bool = False
    watchers: int = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def announce(self) -> None:
        self.changed, waited_on = asyncio.Event(), self.changed
        waited_on.set()


class Poller:
    def __init__(self) -> None:
        self.channels: dict[int, Channel] = {}
        self._task: asyncio.Task[None] | None = None
        self._news = asyncio.Event()

    async def follow(self, game_id: int, after: int, own: Collection[str]) -> AsyncIterator[bytes]:
        channel = self.channels.setdefault(game_id, Channel())
        channel.watchers += 1
        self._news.set()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._poll())
        try:
            yield b"retry: 1000\n" + encode("hello", {"now_ms": events.now_ms()})
            sent = 0
            while not _closing.is_set():
                changed, is_over, new = channel.changed, channel.is_over, channel.frames[sent:]
                sent += len(new)
                # The ending is always sent, because it is what tells a browser not to connect again.
                wanted = [frame for frame in new if frame.number > after] or new[-1:] * is_over
                yield b"".join(frame.for_viewer(own) for frame in wanted) or b":\n\n"
                if is_over:
                    return
                await changed.wait()
        finally:
            channel.watchers -= 1
            if not channel.watchers:
                del self.channels[game_id]

    async def _poll(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(self._news.set)

        try:
            with contextlib.closing(database.Listener("tiltyard_events", wake)) as listener:
                await self._read_until_unwatched(listener)
        finally:
            # At the interpreter's exit, the thread takes no more work.
            with contextlib.suppress(RuntimeError):
                _reader.submit(_disconnect)

    async def _read_until_unwatched(self, listener: database.Listener) -> None:
        loop = asyncio.get_running_loop()
        keep_alive_at = loop.time() + _KEEP_ALIVE_S
        while self.channels:
            self._news.clear()
            watched = {pk: channel for pk, channel in self.channels.items() if not channel.is_over}
            cursors = {
                pk: channel.frames[-1].number if channel.frames else 0 for pk, channel in watched.items()
            }
            for pk, (frames, is_over) in (await loop.run_in_executor(_reader, _read_safely, cursors)).items():
                watched[pk].frames += frames
                watched[pk].is_over = is_over
                watched[pk].announce()
            if _closing.is_set() or loop.time() > keep_alive_at:
                keep_alive_at = loop.time() + _KEEP_ALIVE_S
                for channel in self.channels.values():
                    channel.announce()
            await asyncio.sleep(POLL_S)
            if listener.is_listening:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), _QUIET_S)


_pollers: WeakKeyDictionary[asyncio.AbstractEventLoop, Poller] = WeakKeyDictionary()


async def follow(game_id: int, after: int, own: Collection[str]) -> AsyncIterator[bytes]:
    poller = _pollers.setdefault(asyncio.get_running_loop(), Poller())
    async with contextlib.aclosing(poller.follow(game_id, after, own)) as stream:  # type: ignore[type-var]
        async for chunk in stream:
            yield chunk


def open_streams() -> int:
    pollers = list(_pollers.values())
    return sum(channel.watchers for poller in pollers for channel in list(poller.channels.values()))


def close_streams() -> None:
    """At shutdown. Browsers connect again by themselves, and resume where they were."""
    _closing.set()


def _disconnect() -> None:
    connection.close()


def _read_safely(cursors: Mapping[int, int]) -> dict[int, tuple[list[Frame], bool]]:
    try:
        return read_news(cursors)
    except Exception as error:
        log.warning("the poller could not read: %s", error)
        connection.close()
        _closing.wait(1)
        return {}


def read_news(cursors: Mapping[int, int]) -> dict[int, tuple[list[Frame], bool]]:
    """For each game with news: the frames after its cursor, and whether they are its last."""
    games = Game.objects.only("last_event", "status", "watched_until", "is_behind", "finished_at").in_bulk(
        cursors
    )
    watching.watch(games.values())
    news: dict[int, tuple[list[Frame], bool]] = {pk: ([], True) for pk in cursors if pk not in games}
    for pk, game in games.items():
        if watching.is_awaited(game) if game.is_over else game.last_event <= cursors[pk]:
            continue
        new = game.events.filter(number__gt=cursors[pk], number__lte=game.last_event)
        rows = list(new.order_by("number"))
        if game.is_over and rows and (free := range(cursors[pk] + len(rows), rows[-1].number)):
            rows[-1:-1] = retold(Game.objects.with_seats().get(pk=pk), free)
        frames = [
            Frame(
                row.number,
                encode(row.kind, row.data, row.number),
                row.data.get("colour"),
                encode(row.kind, row.data | row.private, row.number) if row.private else b"",
            )
            for row in rows
        ]
        if game.is_over and not frames:
            ending = events.ending_of(game)
            frames = [
                Frame(
                    game.last_event, encode("ended", ending.data | {"at_ms": ending.at_ms}, game.last_event)
                )
            ]
        news[pk] = (frames, game.is_over)
    return news
