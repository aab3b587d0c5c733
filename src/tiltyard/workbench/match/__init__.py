"""A match between two agents: planning it, playing it, and its files."""
