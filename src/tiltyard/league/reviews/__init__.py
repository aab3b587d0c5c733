"""Stockfish's review of a finished game, made when someone asks and shown on the game's page."""
