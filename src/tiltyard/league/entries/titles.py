"""The title that a rating earns."""

from typing import NamedTuple


class Title(NamedTuple):
    name: str
    # Inclusive. None is no bound.
    lowest: int | None
    highest: int | None


TITLES = (
    Title("Super GM", 2700, None),
    Title("Grandmaster", 2500, 2699),
    Title("Intl. Master", 2400, 2499),
    Title("FIDE Master", 2300, 2399),
    Title("Cand. Master", 2200, 2299),
    Title("Expert", 2000, 2199),
    Title("Class A", 1800, 1999),
    Title("Class B", 1600, 1799),
    Title("Class C", 1400, 1599),
    Title("Class D", 1200, 1399),
    Title("Beginner", None, 1199),
)


def title_for(rating: int) -> str:
    return next(title.name for title in TITLES if title.lowest is None or rating >= title.lowest)
