"""Pairings that are known in advance: Berger tables and knockout brackets. Players are numbered from 1."""

from tiltyard.scoring.swiss import Pair


def round_robin_length(players: int) -> int:
    """Rounds in one cycle."""
    return players - 1 + players % 2 if players > 1 else 0


def pair_round_robin(players: int, round_number: int) -> list[Pair]:
    """A round of the Berger table. Colours swap in every second cycle; with an odd field, one sits out."""
    length = round_robin_length(players)
    cycle, turn = divmod(round_number - 1, length)
    pivot = turn * (length + 1) // 2
    circle = [(pivot + step) % length + 1 for step in range(length)]
    pairs = [(circle[step], circle[-step]) for step in range(1, (length + 1) // 2)]
    if players % 2 == 0:
        pairs.insert(0, (players, circle[0]) if turn % 2 else (circle[0], players))
    boards: list[Pair] = [(black, white) if cycle % 2 else (white, black) for white, black in pairs]
    return [*boards, (circle[0], None)] if players % 2 else boards


def knockout_length(players: int) -> int:
    return max(players - 1, 0).bit_length()


def first_knockout_round(players: int) -> list[Pair]:
    """Top of the bracket first. The top seeds get the byes, and seeds 1 and 2 can only meet in the final."""
    order = [1]
    while len(order) < players:
        order = [each for seed in order for each in (seed, 2 * len(order) + 1 - seed)]
    return [
        (high, low if low <= players else None) for high, low in zip(order[::2], order[1::2], strict=True)
    ]
