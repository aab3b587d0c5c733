"""Ratings, tests, pairings and tie-breaks, as pure functions."""
