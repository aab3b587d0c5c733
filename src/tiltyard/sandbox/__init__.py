"""Isolation, cgroups and Python runtimes. Knows nothing of games."""
