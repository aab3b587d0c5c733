"""Stockfish's view of positions, and its cache."""

from tiltyard.analysis.analyser import Analyser, Progress
from tiltyard.analysis.evaluation import Evaluation
from tiltyard.intake.uci_engine import find_stockfish

__all__ = ["Analyser", "Evaluation", "Progress", "find_stockfish"]
