"""The files that `tiltyard init` copies. They run as agents, on chess 1.11.2."""
