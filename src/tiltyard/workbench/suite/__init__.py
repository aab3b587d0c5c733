"""Test suites: positions with moves to find or to avoid."""
