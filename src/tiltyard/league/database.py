"""What PostgreSQL adds for a site on many machines. On SQLite each of these has a plain stand-in."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal

from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from tiltyard.faults import InputError, PlatformFault

log = logging.getLogger(__name__)
Topic = Literal["tiltyard_events", "tiltyard_jobs"]
_MIGRATION_LOCK = 0x7117_7A2D


def is_postgresql() -> bool:
    return connection.vendor == "postgresql"


def place() -> str:
    """Where the database is, without its password."""
    address = connection.settings_dict
    if not is_postgresql():
        return f"SQLite, {address['NAME']}"
    server = ":".join(str(part) for part in (address["HOST"] or "localhost", address["PORT"]) if part)
    return f"PostgreSQL, {address['NAME']} on {server}"


def now() -> datetime:
    """The database's clock, for times that one machine writes and another compares."""
    return _ask("SELECT clock_timestamp()") if is_postgresql() else timezone.now()


def release() -> None:
    """Gives this thread's connection back to the pool. SQLite has none, and is slow to open."""
    if is_postgresql() and not connection.in_atomic_block:
        connection.close()


def require_reachable() -> None:
    """The pool would only report, much later, that it has no connection."""
    if is_postgresql():
        try:
            _connect().close()
        except OperationalError as error:
            cause = " ".join(str(error).split())
            raise PlatformFault(f"PostgreSQL cannot be reached: {cause} Check database_url.") from None


def is_up_to_date() -> bool:
    """Raises InputError if the database is ahead of this code."""
    executor = MigrationExecutor(connection)
    known = executor.loader.disk_migrations
    ours = {app for app, _ in known}
    if any(key[0] in ours and key not in known for key in executor.loader.applied_migrations):
        raise InputError("This database was written by a newer Tiltyard. Upgrade, or restore a backup.")
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@contextmanager
def sole_migrator() -> Iterator[None]:
    """Web processes on several machines may start at once."""
    if not is_postgresql():
        yield
        return
    require_reachable()
    with _connect() as holder:
        holder.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield


def lock(names: Iterable[str]) -> None:
    """Holds the names until the transaction ends. Outside one, only waits for whoever holds them.

    On SQLite every transaction holds the whole database.
    """
    for name in sorted(names) if is_postgresql() else ():
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        _ask("SELECT pg_advisory_xact_lock(%s::bigint)", str(key))


def name_sessions(name: str, *, more: int = 0) -> None:
    """Names this process's connections from now on, so that `end_sessions` can find them."""
    if is_postgresql():
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]
        options = connection.settings_dict["OPTIONS"]
        options["application_name"] = name
        options["pool"]["max_size"] += more


def end_sessions(name: str) -> None:
    """A process that is frozen or cut off may be in a transaction, and would keep its locks."""
    if is_postgresql():
        mine = "datname = current_database() AND usename = current_user AND application_name = %s"
        _ask(f"SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE {mine}", name)


def announce(topic: Topic) -> None:
    """Wakes the topic's listeners when the caller's transaction commits."""
    if is_postgresql():
        _ask("SELECT pg_notify(%s, '')", topic)


class Listener:
    """Calls `wake` from a thread of its own. Until `is_listening`, the caller must poll instead."""

    def __init__(self, topic: Topic, wake: Callable[[], None]) -> None:
        self.is_listening = False
        self._topic, self._wake = topic, wake
        self._closed = threading.Event()
        if is_postgresql():
            threading.Thread(target=self._keep_listening, name=topic, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _keep_listening(self) -> None:
        was_lost = False
        while not self._closed.is_set():
            try:
                with _connect() as session:
                    session.execute(f"LISTEN {self._topic}")
                    if was_lost:
                        # Otherwise each dead connection in the pool would cost some request a pause.
                        connection.pool.check()  # type: ignore[attr-defined]
                    self.is_listening = True
                    self._wake()
                    while not self._closed.is_set():
                        for _ in session.notifies(timeout=0.5):
                            self._wake()
            except (OperationalError, connection.Database.Error) as error:  # type: ignore[attr-defined]
                if self.is_listening:
                    log.warning("lost the database: %s", " ".join(str(error).split()))
                self.is_listening, was_lost = False, True
                time.sleep(0.5)


def _connect() -> Any:
    """A connection outside the pool."""
    with connection.wrap_database_errors:
        parameters = connection.get_connection_params()
        return connection.Database.connect(**parameters, autocommit=True)  # type: ignore[attr-defined]


def _ask(query: str, *parameters: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchone()[0]
