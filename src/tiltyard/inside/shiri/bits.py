"""Sets of squares, and random numbers.

A set is a signed 64-bit word with a1 in bit 0: numba turns a mix of signed and unsigned words into floats.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from .compiling import inlined

Words = NDArray[np.int64]
Floats = NDArray[np.float32]


def squares(members: Iterable[int]) -> int:
    word = sum(1 << square for square in members)
    return word - (word >> 63 << 64)


def placement(fen: str) -> Iterator[tuple[int, str]]:
    """Each piece's square and letter, with the ranks flipped if Black is to move."""
    ranks, turn = fen.split()[:2]
    for rank, text in enumerate(ranks.split("/")[:: -1 if turn == "w" else 1]):
        cells = "".join("." * int(letter) if letter.isdigit() else letter for letter in text)
        yield from ((rank * 8 + file, letter) for file, letter in enumerate(cells) if letter != ".")


RANKS = tuple(squares(range(rank * 8, rank * 8 + 8)) for rank in range(8))
NOT_FILE_A = ~squares(range(0, 64, 8))
NOT_FILE_H = ~squares(range(7, 64, 8))


def _unary(emit: Callable[[Any, Any, Any], Any]) -> Callable[[int], int]:
    def instruction(typing_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, arguments[0], context.get_constant(types.boolean, False))

        return types.int64(types.int64), generate

    return cast(Callable[[int], int], cast(Any, intrinsic)(instruction))


def _binary(name: str) -> Callable[[int, int], int]:
    def instruction(typing_context: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, name)(*arguments)

        return types.int64(types.int64, types.int64), generate

    return cast(Callable[[int, int], int], cast(Any, intrinsic)(instruction))


count = _unary(lambda builder, word, _: builder.ctpop(word))
lowest = _unary(lambda builder, word, zero_is_undefined: builder.cttz(word, zero_is_undefined))
leading_zeros = _unary(lambda builder, word, zero_is_undefined: builder.ctlz(word, zero_is_undefined))
flip_ranks = _unary(lambda builder, word, _: builder.bswap(word))
shift_down = _binary("lshr")
# numba's own signed arithmetic lets LLVM assume that nothing overflows.
wrapping_subtract = _binary("sub")
wrapping_multiply = _binary("mul")


@inlined
def without_lowest(word: int) -> int:
    return word & wrapping_subtract(word, 1)


@inlined
def forward_diagonals(word: int) -> int:
    return (word & NOT_FILE_A) << 7 | (word & NOT_FILE_H) << 9


@inlined
def backward_diagonals(word: int) -> int:
    return shift_down(word & NOT_FILE_H, 7) | shift_down(word & NOT_FILE_A, 9)


@inlined
def mix(key: int, word: int) -> int:
    key = wrapping_multiply(key ^ word ^ shift_down(word, 31), 0x2545F4914F6CDD1D)
    return key ^ shift_down(key, 29)


@inlined
def below(dice: Words, limit: int) -> int:
    """A random number from 0 to `limit` - 1, by xorshift. `dice` holds one word, which is not zero."""
    state: int = dice[0]
    state ^= state << 13
    state ^= shift_down(state, 7)
    state ^= state << 17
    dice[0] = state
    return shift_down(state, 33) * limit >> 31


@inlined
def chance(dice: Words, probability: float) -> bool:
    return below(dice, 1 << 20) < probability * (1 << 20)
