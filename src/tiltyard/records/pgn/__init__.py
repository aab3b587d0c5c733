"""Games as PGN."""
