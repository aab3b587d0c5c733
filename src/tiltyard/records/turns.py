"""What a language model was asked on one turn and what it answered, as kept in a move's notes."""

from typing import Literal

from pydantic import ValidationError

from tiltyard.games import Colour
from tiltyard.records.game import GameRecord, Notes, Record

Flaw = Literal["missing", "malformed", "illegal", "timeout", "context"]
FLAWS: dict[Flaw, str] = {
    "missing": "no <uci_move> tags",
    "malformed": "a move that is not in UCI",
    "illegal": "an illegal move",
    "timeout": "no answer in time",
    "context": "a prompt longer than the model's context",
}


class Attempt(Record):
    reply: str = ""
    # None when the reply was a legal move or a resignation.
    flaw: Flaw | None = None
    # It was ended by max_tokens.
    cut_off: bool = False
    # Thinking that the server kept apart from the reply.
    reasoning: str = ""
    ms: float = 0


class Turn(Record):
    prompt: str = ""
    attempts: list[Attempt]
    explanation: str = ""
    # For the owner: why the template or the prompt could not be used.
    problem: str = ""
    # Requests that the server failed or kept waiting. They used up no attempt.
    server_faults: int = 0

    def notes(self) -> Notes:
        """The site shows plain values to everyone, and nested ones to the owner only."""
        exchange = self.model_dump(mode="json", exclude_defaults=True, exclude={"explanation"})
        return {"explanation": self.explanation, "exchange": exchange}


def turns_of(record: GameRecord, colour: Colour) -> dict[int, Turn]:
    """By the number of plies played before each. A turn that gave no move is among the failures."""
    white_first = record.start_fen.split()[1] == "w"
    first_ply = 0 if white_first == (colour is Colour.WHITE) else 1
    notes = {ply: record.moves[ply].notes for ply in range(first_ply, len(record.moves), 2)}
    notes |= {each.ply: each.notes for each in record.failures if each.colour is colour and each.notes}
    return {ply: turn for ply, each in sorted(notes.items()) if (turn := read_turn(each))}


def read_turn(notes: Notes) -> Turn | None:
    if not isinstance(exchange := notes.get("exchange"), dict):
        return None
    try:
        return Turn.model_validate(exchange | {"explanation": notes.get("explanation", "")})
    except ValidationError:
        return None
