"""A competition between local agents."""
