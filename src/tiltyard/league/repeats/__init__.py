"""Twice is once: a form, or a request with an Idempotency-Key, that comes again gets its first answer."""
