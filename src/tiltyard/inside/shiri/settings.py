"""The search's constants. docs/shiri.md says how they were chosen."""

from typing import NamedTuple


class Settings(NamedTuple):
    # Selection: Q + (exploration·P·sqrt(N) + zone_bonus·r) / (1 + n), where P = softmax(r / temperature).
    exploration: float
    zone_bonus: float
    temperature: float
    # The visits after which a node's children are scored against the memory. A power of two.
    guide_after: int

    # A playout stops at the first quiet board after this many plies, and scores tanh(lead / lead_scale).
    playout_plies: int
    practice_plies: int
    capture_rate: float

    # The share of playouts that are stored, every how many plies, and for how many.
    store_rate: float
    store_stride: int
    store_plies: int
    # An unfinished playout is stored only if its score is this far from the root's, either way.
    decisive: float

    guided: bool = True
    lead_scale: float = 6.0
    # The visits after which a node gets children.
    expand_after: int = 4
    # The share of a leaf's worth that comes from its zone score.
    zone_weight: float = 0.15
    store_size: int = 20_000
    fewest_records: int = 120
    ply_window: int = 6
    # From this many visits, this share of z comes from the nearest vectors instead of the stores' centres.
    nearest_after: int = 1024
    nearest_weight: float = 0.25


BREAKTHROUGH = Settings(
    exploration=1.5,
    zone_bonus=0.0,
    temperature=0.8,
    guide_after=16,
    playout_plies=120,
    practice_plies=120,
    capture_rate=0.9,
    store_rate=0.05,
    store_stride=3,
    store_plies=12,
    decisive=0.6,
)
CHESS = Settings(
    exploration=0.7,
    zone_bonus=0.1,
    temperature=2.0,
    guide_after=64,
    playout_plies=1,
    practice_plies=8,
    capture_rate=0.7,
    store_rate=0.03,
    store_stride=1,
    store_plies=4,
    decisive=0.1,
    # A scan of the stores costs as much as a thousand of these short playouts.
    nearest_after=65_536,
)
