"""ShiRi's levels. Simulations limit each, and not time, so it is equally strong on any machine."""

from typing import NamedTuple


class Level(NamedTuple):
    simulations: int
    # By game. docs/shiri.md says how they were measured.
    ratings: dict[str, int]


# By house kind, weakest first.
LEVELS = {
    "shiri-1": Level(10, {"chess": 570, "breakthrough": 830}),
    "shiri-2": Level(30, {"chess": 1080, "breakthrough": 940}),
    "shiri-3": Level(100, {"chess": 1440, "breakthrough": 1210}),
    "shiri-4": Level(300, {"chess": 1690, "breakthrough": 1400}),
    "shiri-5": Level(1000, {"chess": 1870, "breakthrough": 1610}),
    "shiri-6": Level(3000, {"chess": 1990, "breakthrough": 1850}),
    "shiri-7": Level(10_000, {"chess": 2100, "breakthrough": 2020}),
    "shiri-8": Level(30_000, {"chess": 2410, "breakthrough": 2220}),
}
