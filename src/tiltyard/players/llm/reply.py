"""Finds the move in what a language model wrote."""

import re
from collections.abc import Container
from dataclasses import dataclass

from tiltyard.records.turns import Flaw

_OPENING = re.compile("<uci_move>", re.IGNORECASE | re.ASCII)
_CLOSING = re.compile("</uci_move>", re.IGNORECASE | re.ASCII)
_UCI = re.compile("[a-h][1-8][a-h][1-8][qrbn]?")
_TAG = re.compile(r"</?[A-Za-z_]{1,30}>")
_EXPLANATION_CHARACTERS = 4000


@dataclass(frozen=True)
class Reading:
    # None with no flaw is a resignation.
    move: str | None
    flaw: Flaw | None
    explanation: str


def read_reply(text: str, legal_moves: Container[str]) -> Reading:
    opening = _OPENING.search(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not (opening and closing):
        return Reading(None, "missing", _prose(text))
    move = text[opening.end() : closing.start()].strip()
    explanation = _prose(f"{text[: opening.start()].strip()} {text[closing.end() :].strip()}")
    if move.lower() == "resign":
        return Reading(None, None, explanation)
    if move in legal_moves:
        return Reading(move, None, explanation)
    return Reading(None, "illegal" if _UCI.fullmatch(move) else "malformed", explanation)


def _prose(text: str) -> str:
    """Without wrappers such as <think> and <rationale>."""
    return " ".join(part.strip() for part in _TAG.split(text) if part.strip())[:_EXPLANATION_CHARACTERS]
