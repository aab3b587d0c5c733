"""Searching for better values of an agent's parameters."""
