"""The limits and consequences of a game."""

from tiltyard.rulesets.loading import load_rules, shipped_names
from tiltyard.rulesets.model import RuleSet, TimeControl

__all__ = ["RuleSet", "TimeControl", "load_rules", "shipped_names"]
