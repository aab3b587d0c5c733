"""The pool that runs orders on a Ray cluster."""
