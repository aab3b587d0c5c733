"""What she keeps of her playouts: above all the win, loss and draw stores, and how they are searched."""

from typing import Any, NamedTuple

import numpy as np

from . import rules, steps
from .bits import Floats, Words, shift_down
from .compiling import compiled, inlined
from .rules import Board
from .settings import Settings
from .vectors import RANK, add_scaled, clear, copy, dot

# How a playout ended for the side that had just moved.
WIN, LOSS, DRAW = range(3)

_RECORD = np.dtype([("key", np.int64), ("ply", np.int32), ("count", np.int32)], align=True)
SHORTLIST = 8
_FREE = -1
_PLY_RING = 512
# A full store lets an eighth of its records go at once, which makes eviction cheap per record.
_EVICTED_SHARE = 8
_HIGHEST_COUNT = 255


class Memory(NamedTuple):
    """The first index is the store. Each store keeps its records in order of age."""

    vectors: Floats
    records: Any
    sizes: Words
    # An open-addressed hash table from a position's key to its record.
    slots: Any
    # For each ply, the sum of its vectors and their number.
    sums: Floats
    totals: Words
    # For each side, the direction of the steps that turned out well.
    directions: Floats
    # Scratch space.
    tally: Words
    cosines: Floats


def empty_memory(settings: Settings, piece_kinds: int) -> Memory:
    size, dimensions = settings.store_size, piece_kinds * RANK
    return Memory(
        vectors=np.zeros((3, size, dimensions), np.float32),
        records=np.zeros((3, size), _RECORD),
        sizes=np.zeros(3, np.int64),
        slots=np.full((3, 2 << size.bit_length()), _FREE, np.int32),
        sums=np.zeros((3, _PLY_RING, dimensions), np.float32),
        totals=np.zeros((3, _PLY_RING), np.int64),
        directions=np.zeros((2, steps.DIMENSIONS), np.float32),
        tally=np.zeros(_HIGHEST_COUNT + 1, np.int64),
        cosines=np.zeros(SHORTLIST, np.float32),
    )


@inlined
def record_count(memory: Memory) -> int:
    return int(memory.sizes[WIN] + memory.sizes[LOSS] + memory.sizes[DRAW])


@inlined
def _find_slot(memory: Memory, store: int, key: int) -> int:
    slots, records = memory.slots[store], memory.records[store]
    slot = shift_down(key, 32) & len(slots) - 1
    while slots[slot] != _FREE and records[slots[slot]]["key"] != key:
        slot = slot + 1 & len(slots) - 1
    return slot


@inlined
def _count_in_zone(memory: Memory, store: int, index: int, sign: int) -> None:
    ply = memory.records[store, index]["ply"] % _PLY_RING
    memory.totals[store, ply] += sign
    add_scaled(memory.sums[store, ply], memory.vectors[store, index], sign)


@compiled
def _evict(memory: Memory, store: int, earliest_ply: int) -> None:
    """First go the records that the game has left behind, then the rarest, then the oldest."""
    records, vectors, tally = memory.records[store], memory.vectors[store], memory.tally
    for count in range(len(tally)):
        tally[count] = 0
    for index in range(len(records)):
        if records[index]["ply"] < earliest_ply:
            records[index]["count"] = 0
        tally[records[index]["count"]] += 1
    # Everything rarer than `count` goes, and the oldest `surplus` that have just that count.
    count, surplus = 0, max(len(records) // _EVICTED_SHARE, tally[0], 1)
    while surplus > tally[count]:
        surplus -= tally[count]
        count += 1
    for slot in range(memory.slots.shape[1]):
        memory.slots[store, slot] = _FREE
    kept = 0
    for index in range(len(records)):
        if records[index]["count"] < count or (records[index]["count"] == count and surplus):
            surplus -= records[index]["count"] == count
            _count_in_zone(memory, store, index, -1)
        else:
            records[kept] = records[index]
            copy(vectors[index], vectors[kept])
            memory.slots[store, _find_slot(memory, store, records[kept]["key"])] = kept
            kept += 1
    memory.sizes[store] = kept


@compiled
def remember(memory: Memory, store: int, board: Board, ply: int, earliest_ply: int) -> None:
    key = rules.key(board)
    slot = _find_slot(memory, store, key)
    if memory.slots[store, slot] == _FREE:
        if memory.sizes[store] == memory.records.shape[1]:
            _evict(memory, store, earliest_ply)
            slot = _find_slot(memory, store, key)
        index = memory.slots[store, slot] = memory.sizes[store]
        memory.sizes[store] += 1
        memory.records[store, index]["key"] = key
        memory.records[store, index]["ply"] = ply
        memory.records[store, index]["count"] = 0
        rules.embed(board, memory.vectors[store, index])
        _count_in_zone(memory, store, index, 1)
    record = memory.records[store, memory.slots[store, slot]]
    record["count"] = min(record["count"] + 1, _HIGHEST_COUNT)


@compiled
def find_centre(memory: Memory, store: int, ply: int, window: int, centre: Floats) -> int:
    """Writes the mean of the store's vectors within the window, and returns how many there are.

    A cosine with it is the mean of the cosines with them all. Only the same side's plies count: the other's
    vectors are upside down.
    """
    plies, total = range(ply - window // 2 * 2, ply + window + 1, 2), 0
    for near in plies:
        total += memory.totals[store, near % _PLY_RING]
    clear(centre)
    for near in plies:
        if memory.totals[store, near % _PLY_RING]:
            add_scaled(centre, memory.sums[store, near % _PLY_RING], 1 / total)
    return total


@compiled
def find_nearest(memory: Memory, store: int, query: Floats, ply: int, window: int, nearest: Words) -> int:
    """Writes the indices of the nearest vectors within the window, best first, and returns how many."""
    records, vectors, cosines, found = memory.records[store], memory.vectors[store], memory.cosines, 0
    for index in range(memory.sizes[store]):
        gap = records[index]["ply"] - ply
        if gap & 1 or abs(gap) > window:
            continue
        cosine = dot(query, vectors[index])
        if found < SHORTLIST:
            found += 1
        elif cosine <= cosines[found - 1]:
            continue
        place = found - 1
        while place and cosines[place - 1] < cosine:
            nearest[place], cosines[place] = nearest[place - 1], cosines[place - 1]
            place -= 1
        nearest[place], cosines[place] = index, cosine
    return found
