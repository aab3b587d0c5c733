"""ShiRi's levels. Simulations limit each, and not time, so it is equally strong on any machine."""

from typing import NamedTuple


class Level(NamedTuple):
    simulations: int
    # By game. docs/shiri.md says how they were measured.
    ratings: dict[str, int]


# By house kind, weakest first.
LEVELS = {
    "shiri-1": Level(10, {"chess": 600, "breakthrough": 600}),
    "shiri-2": Level(30, {"chess": 850, "breakthrough": 850}),
    "shiri-3": Level(100, {"chess": 1100, "breakthrough": 1100}),
    "shiri-4": Level(300, {"chess": 1350, "breakthrough": 1350}),
    "shiri-5": Level(1000, {"chess": 1600, "breakthrough": 1600}),
    "shiri-6": Level(3000, {"chess": 1850, "breakthrough": 1850}),
    "shiri-7": Level(10_000, {"chess": 2100, "breakthrough": 2100}),
    "shiri-8": Level(30_000, {"chess": 2350, "breakthrough": 2350}),
}
