"""The events that spectators get. docs/api.md describes each kind."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tiltyard.files import printable
from tiltyard.games.picture import Shown
from tiltyard.league import database, statements
from tiltyard.league.play.models import Game, GameEvent, Seat
from tiltyard.records.events import Event, Failed, Loading, Moved, Paused, Resumed, Started
from tiltyard.records.game import Notes
from tiltyard.reports.replay import WITHHELD, Easel, Follower

# What a game's row says of its events so far.
PROGRESS = ("status", "started_at", "plies", "fen", "scene", "is_behind")


def now_ms() -> int:
    return round(time.time() * 1000)


@dataclass(frozen=True)
class Draft:
    kind: str
    data: dict[str, Any] = field(default_factory=dict)
    private: dict[str, Any] = field(default_factory=dict)
    at_ms: int = field(default_factory=now_ms)
    sealed: dict[str, Any] | None = None


def append(game: Game, drafts: Sequence[Draft], also_save: Sequence[str] = ()) -> None:
    """The caller holds the game's row, which is what keeps the numbers in order."""
    insert(game, drafts)
    statements.save(game, ["last_event", *also_save])
    database.announce("tiltyard_events")


def insert(game: Game, drafts: Sequence[Draft]) -> None:
    """Only ahead of an `append` in the same transaction, which saves the count and tells the spectators."""
    statements.insert(
        [row_of(game, number, draft) for number, draft in enumerate(drafts, game.last_event + 1)]
    )
    game.last_event += len(drafts)


def row_of(game: Game, number: int, draft: Draft) -> GameEvent:
    return GameEvent(
        game=game,
        number=number,
        attempt=game.attempt,
        kind=draft.kind,
        data=storable(draft.data) | {"at_ms": draft.at_ms},
        private=storable(draft.private),
        sealed=storable(draft.sealed),
    )


def storable(value: Any) -> Any:
    """An agent can print what no database takes in JSON, and must not void a game by doing so."""
    match value:
        case int():
            return value
        case str():
            return printable(value)
        case dict():
            return {printable(key): storable(item) for key, item in value.items()}
        case list():
            return [storable(item) for item in value]
        case float() if not math.isfinite(value):
            return None
    return value


def public_notes(notes: Notes) -> Notes:
    """Plain values, such as an explanation or an estimate, are public. Lists and tables are the owner's."""
    return {key: value for key, value in notes.items() if not isinstance(value, list | dict)}


class Drafter:
    """Follows one attempt. Of a game with a deal it tells only what a spectator may know, even to owners."""

    def __init__(self, game: Game) -> None:
        played = game.played
        self._is_secret = played.facts.secret
        start = played.exact_start(game.start_fen or None)
        self._follower = Follower(played.key, start, played.facts if played.is_plugin else None)
        self._easel = Easel()

    def draft(self, event: Event, at_ms: int) -> Draft | None:
        match event:
            case Loading():
                return Draft("loading", at_ms=at_ms)
            case Paused():
                return Draft("paused", at_ms=at_ms)
            case Resumed():
                return Draft("resumed", at_ms=at_ms)
            case Started():
                drawn = self._drawn(self._follower.shown(event.shown))
                data = {"fen": event.fen, "clocks_ms": event.clocks_ms} | drawn
                return Draft("started", data, {}, at_ms, _sealed(event.shown))
            case Moved():
                return self._moved(event, at_ms)
            case Failed(failure=failure):
                notes, private = self._split(failure.output, failure.notes)
                data = failure.model_dump(mode="json", exclude={"output"}) | {"notes": notes}
                return Draft("failure", data, private, at_ms)
        return None

    def _moved(self, event: Moved, at_ms: int) -> Draft:
        move, frame = event.move, self._follower.frame(event.move)
        notes, private = self._split(move.output, move.notes)
        data = move.model_dump(mode="json", exclude={"output", "shown"}) | {
            "ply": event.ply,
            "colour": event.colour,
            "uci": "" if self._is_secret else move.uci,
            "san": WITHHELD if self._is_secret else frame.san,
            "fen": event.fen,
            "clocks_ms": event.clocks_ms,
            "notes": notes,
        }
        return Draft(
            "move", data | self._drawn(frame.shown), private, at_ms, _sealed(move.shown, uci=move.uci)
        )

    def _drawn(self, shown: Shown) -> dict[str, Any]:
        return self._easel.data(shown.model_copy(update={"seats": None}))

    def _split(self, output: str, notes: Notes) -> tuple[Notes, dict[str, Any]]:
        """Into the public notes, and what is for the owner."""
        return ({}, {}) if self._is_secret else (public_notes(notes), _private(output, notes))


def _sealed(shown: Shown | None, **more: str) -> dict[str, Any] | None:
    return None if shown is None else {"shown": shown.model_dump(mode="json", exclude_defaults=True), **more}


def ending_of(game: Game, seats: Sequence[Seat] = ()) -> Draft:
    seats = seats or list(game.seats.all())
    ratings = {seat.colour: {"before": seat.rating_before, "after": seat.rating_after} for seat in seats}
    facts = {name: getattr(game, name) for name in ("status", "result", "termination", "reason", "plies")}
    return Draft("ended", facts | {"ratings": ratings})


def _private(output: str, notes: Notes) -> dict[str, Any]:
    return ({"output": output} if output else {}) | ({"notes": notes} if notes != public_notes(notes) else {})
