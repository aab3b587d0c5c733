"""Control groups, on v1 and v2."""
