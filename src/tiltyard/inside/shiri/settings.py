"""The search's constants. docs/shiri.md says how they were chosen."""

from typing import NamedTuple


class Settings(NamedTuple):
    # Selection: Q + (exploration·P·sqrt(N) + zone_bonus·r) / (1 + n), where P = softmax(r / temperature).
    exploration: float = 1.5
    zone_bonus: float = 0.25
    temperature: float = 0.6
    # The visits after which a node gets children, and after which they are scored against the memory.
    expand_after: int = 4
    guide_after: int = 64
    # The share of a leaf's worth that comes from its zone score.
    zone_weight: float = 0.15

    playout_plies: int = 120
    practice_plies: int = 120
    capture_rate: float = 0.6
    # An unfinished playout scores tanh(lead / lead_scale).
    lead_scale: float = 6.0

    guided: bool = True
    store_size: int = 20_000
    # The share of playouts that are stored, every how many plies, and for how many.
    store_rate: float = 0.25
    store_stride: int = 3
    store_plies: int = 12
    # An unfinished playout is stored only if its score is this far from the root's, either way.
    decisive: float = 0.6
    fewest_records: int = 120
    ply_window: int = 6
    # The share of z that comes from the nearest vectors, from this many visits. The rest is the centres'.
    nearest_weight: float = 0.0
    nearest_after: int = 1024


BREAKTHROUGH = Settings()
CHESS = Settings(playout_plies=40, capture_rate=0.7)
