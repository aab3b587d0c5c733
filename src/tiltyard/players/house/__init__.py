"""Our own agents."""

from tiltyard.intake.contracts import Contract
from tiltyard.players.house.levels import LEVELS

SHIRI_KINDS = ("shiri", *LEVELS, "shiri-unguided")
CONTRACT = Contract("house", "house agents", kinds=("random", "greedy", "search", *SHIRI_KINDS))
