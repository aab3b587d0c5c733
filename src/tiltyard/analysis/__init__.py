"""Stockfish's view of positions, and its cache."""
