"""A step's vector, and the direction in which the steps of her playouts have turned out well.

A step is a move in its place. Its vector is zero but for four ones: the piece and where it lands, the piece
and where it stood, its tactical traits, and the move that it answers. The direction is fitted by least
squares, one playout at a time, so a step scores well if it is near those that gained and far from those
that lost.
"""

import math
from typing import Any

from .bits import Floats, mix
from .compiling import inlined
from .moves import KIND_BITS, TRAITS, unpack
from .settings import Settings

_PLACES = 64 << KIND_BITS
_ANSWERS = 4096
DIMENSIONS = 2 * _PLACES + TRAITS + _ANSWERS


@inlined
def _ones(node: Any, parent: Any) -> tuple[int, int, int, int]:
    origin, target, _ = unpack(node["move"])
    kind, traits = node["traits"] & (1 << KIND_BITS) - 1, node["traits"] >> KIND_BITS
    answer = mix(1, parent["move"] << 16 | node["move"]) & _ANSWERS - 1
    return (
        kind * 64 + target,
        _PLACES + kind * 64 + origin,
        2 * _PLACES + traits,
        2 * _PLACES + TRAITS + answer,
    )


@inlined
def promise(node: Any, parent: Any, direction: Floats) -> float:
    """The step's vector times the direction: from about -1 for a sure loss to 1 for a sure gain."""
    total = 0.0
    for place in _ones(node, parent):
        total += direction[place]
    return total


@inlined
def learn(node: Any, parent: Any, gain: float, direction: Floats, settings: Settings) -> None:
    error = math.tanh(gain / settings.surprise) - promise(node, parent, direction)
    for place in _ones(node, parent):
        direction[place] += settings.learning_rate * error
