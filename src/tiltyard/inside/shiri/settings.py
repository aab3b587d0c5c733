"""The search's constants. docs/shiri.md says how they were chosen."""

from typing import NamedTuple


class Settings(NamedTuple):
    # Selection: Q + exploration·P·sqrt(N) / (1 + n), where P = softmax(r / temperature).
    exploration: float
    temperature: float = 0.33
    # The share of Q that comes from the best line below a node. The rest is the mean of its playouts.
    best_line_share: float = 0.25
    # Until it has this many visits, a node's own playout counts among the lines below it.
    trust_after: int = 32
    # A playout scores tanh(lead / lead_scale).
    lead_scale: float = 2.5

    guided: bool = True
    # A step's first few playouts teach the direction. Each counts as tanh(gain on its parent / surprise).
    learning_visits: int = 4
    learning_rate: float = 0.04
    surprise: float = 0.06

    # The share of playouts that are stored, if their score is this far from the root's, either way.
    store_rate: float = 0.02
    decisive: float = 0.05
    store_size: int = 20_000
    fewest_records: int = 120
    ply_window: int = 6
    # From this many visits, a child's standing by its zone score is added to r, with this weight.
    zone_after: int = 256
    zone_weight: float = 0.1
    # From this many visits, this share of z comes from the nearest vectors instead of the stores' centres.
    nearest_after: int = 16_384
    nearest_weight: float = 0.25


BREAKTHROUGH = Settings(exploration=0.55)
CHESS = Settings(exploration=0.75)
