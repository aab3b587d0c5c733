"""The game record, its events and PGN."""
