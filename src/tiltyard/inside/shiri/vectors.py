"""A position's vector, A·D·(I + 0.5·C)·T, in a low-rank basis of A·D.

With A·D = U·S·V', U keeps angles, so S·V' alone gives the same cosines.
"""

import math
from typing import Any, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from .bits import Floats, count, lowest, without_lowest
from .compiling import inlined

# These rows hold 99% of the sum of S squared.
RANK = 8
REACH_WEIGHT = 0.5


def smoothing_matrix() -> np.ndarray:
    """A·D."""
    rank, file = np.divmod(np.arange(64), 8)
    distance = np.maximum(abs(rank[:, None] - rank), abs(file[:, None] - file))
    adjacency, decay = (distance <= 1).astype(float), np.exp(-distance / 2)
    product: np.ndarray = (adjacency / adjacency.sum(1, keepdims=True)) @ (
        decay / decay.sum(1, keepdims=True)
    )
    return product


def _basis() -> Floats:
    """Row s is what a unit on square s adds to its kind's part of a vector."""
    _, strengths, directions = np.linalg.svd(smoothing_matrix())
    basis = directions[:RANK].T * strengths[:RANK]
    # Boards are kept from the side to move, and vectors are seen by the side that just moved.
    return np.ascontiguousarray(basis[np.arange(64) ^ 56], dtype=np.float32)


_BASIS = _basis()


def _add_row_instruction(typing_context: Any, target: Any, row: Any, weight: Any) -> Any:
    """target[:RANK] += weight * row, as one vector operation. LLVM leaves a loop this short scalar."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.FloatType(), RANK)
        into, source = (
            builder.bitcast(context.make_array(kind)(context, builder, array).data, lanes.as_pointer())
            for kind, array in zip(signature.args[:2], arguments[:2], strict=True)
        )
        weights = ir.Constant(lanes, ir.Undefined)
        for lane in range(RANK):
            weights = builder.insert_element(weights, arguments[2], ir.IntType(32)(lane))
        scaled = builder.fmul(weights, builder.load(source, align=4))
        builder.store(builder.fadd(builder.load(into, align=4), scaled), into, align=4)

    return types.void(target, row, types.float32), generate


_add_row = cast(Any, intrinsic)(_add_row_instruction)


@inlined
def add_unit(vector: Floats, part: int, square: int, weight: float) -> None:
    _add_row(vector[part * RANK :], _BASIS[square & 63], weight)


@inlined
def add_units(vector: Floats, part: int, members: int, weight: float) -> None:
    while members:
        add_unit(vector, part, lowest(members), weight)
        members = without_lowest(members)


@inlined
def reach_share(reach: int) -> float:
    """An entry of 0.5·C, in the row of a piece that reaches these squares."""
    return REACH_WEIGHT / max(count(reach), 1)


@inlined
def dot(left: Floats, right: Floats) -> float:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total  # type: ignore[return-value]


@inlined
def clear(vector: Floats) -> None:
    for index in range(len(vector)):
        vector[index] = 0


@inlined
def copy(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inlined
def add_scaled(target: Floats, source: Floats, scale: float) -> None:
    for index in range(len(source)):
        target[index] += np.float32(scale) * source[index]


@inlined
def normalise(vector: Floats) -> None:
    scale = np.float32(1 / math.sqrt(dot(vector, vector) + 1e-30))
    for index in range(len(vector)):
        vector[index] *= scale
