"""Entrants, their entries in competitions, and the versions that they submit."""
