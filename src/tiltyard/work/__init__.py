"""Orders, and the pools that run them. Only this package knows Ray."""
