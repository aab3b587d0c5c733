"""Turns what an entrant hands in into a checked, immutable bundle."""
