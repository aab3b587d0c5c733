"""The search's constants. docs/shiri.md says how they were chosen."""

from typing import NamedTuple


class Settings(NamedTuple):
    # Selection: Q + exploration·P·sqrt(N) / (1 + n), where P = softmax(r / temperature).
    exploration: float
    temperature: float
    # The share of Q that comes from the best line below a node. The rest is the mean of its playouts.
    best_line_share: float
    # Until it has this many visits, a node's own playout counts among the lines below it.
    trust_after: int
    # A playout scores tanh(lead / lead_scale).
    lead_scale: float

    guided: bool = True
    # A step's first few playouts teach the direction. Each counts as tanh(gain on its parent / surprise).
    learning_visits: int = 4
    learning_rate: float = 0.03
    surprise: float = 0.05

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


BREAKTHROUGH = Settings(
    exploration=0.6, temperature=0.35, best_line_share=0.3, trust_after=12, lead_scale=3.0
)
CHESS = Settings(exploration=0.9, temperature=0.35, best_line_share=0.3, trust_after=12, lead_scale=3.0)
