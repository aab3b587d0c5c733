"""Logs as JSON lines. Whatever a thread logs while it works on a game carries that game's id."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_facts: ContextVar[tuple[tuple[str, object], ...]] = ContextVar("log_facts", default=())


@contextmanager
def about(**facts: object) -> Iterator[None]:
    token = _facts.set((*_facts.get(), *facts.items()))
    try:
        yield
    finally:
        _facts.reset(token)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **dict(_facts.get()),
        }
        if game := getattr(record, "game", None):
            entry["game"] = game
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)
