"""The events that spectators get. docs/site.md describes each kind."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tiltyard.files import printable
from tiltyard.games import Position
from tiltyard.league import database
from tiltyard.league.play.models import Game, GameEvent
from tiltyard.records.events import Event, Failed, Loading, Moved, Paused, Resumed, Started
from tiltyard.records.game import Notes


def now_ms() -> int:
    return round(time.time() * 1000)


@dataclass(frozen=True)
class Draft:
    kind: str
    data: dict[str, Any] = field(default_factory=dict)
    private: dict[str, Any] = field(default_factory=dict)
    at_ms: int = field(default_factory=now_ms)


def append(game: Game, drafts: Sequence[Draft]) -> None:
    """The caller holds the game's row, which is what keeps the numbers in order."""
    GameEvent.objects.bulk_create(
        GameEvent(
            game=game,
            number=number,
            attempt=game.attempt,
            kind=draft.kind,
            data=storable(draft.data) | {"at_ms": draft.at_ms},
            private=storable(draft.private),
        )
        for number, draft in enumerate(drafts, game.last_event + 1)
    )
    game.last_event += len(drafts)
    game.save(update_fields=["last_event"])
    database.announce("tiltyard_events")


def storable(value: Any) -> Any:
    """An agent can print what no database takes in JSON, and must not void a game by doing so."""
    match value:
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


def draft_of(event: Event, position: Position, at_ms: int) -> Draft | None:
    """Plays a move on `position`, which follows the game."""
    match event:
        case Loading():
            return Draft("loading", at_ms=at_ms)
        case Paused():
            return Draft("paused", at_ms=at_ms)
        case Resumed():
            return Draft("resumed", at_ms=at_ms)
        case Started():
            return Draft("started", {"fen": event.fen, "clocks_ms": event.clocks_ms}, at_ms=at_ms)
        case Moved(move=move):
            data = move.model_dump(mode="json", exclude={"output"}) | {
                "ply": event.ply,
                "colour": event.colour,
                "san": position.notation(move.uci),
                "fen": event.fen,
                "clocks_ms": event.clocks_ms,
                "notes": public_notes(move.notes),
            }
            position.push(move.uci)
            return Draft("move", data, _private(move.output, move.notes), at_ms)
        case Failed(failure=failure):
            data = failure.model_dump(mode="json", exclude={"output"}) | {
                "notes": public_notes(failure.notes)
            }
            return Draft("failure", data, _private(failure.output, failure.notes), at_ms)
    return None


def ending_of(game: Game) -> Draft:
    seats = game.seats.all()
    ratings = {seat.colour: {"before": seat.rating_before, "after": seat.rating_after} for seat in seats}
    facts = {name: getattr(game, name) for name in ("status", "result", "termination", "reason", "plies")}
    return Draft("ended", facts | {"ratings": ratings})


def _private(output: str, notes: Notes) -> dict[str, Any]:
    return ({"output": output} if output else {}) | ({"notes": notes} if notes != public_notes(notes) else {})
