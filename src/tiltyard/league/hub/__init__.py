"""Hugging Face: linked repos, their approved commits, and the guests who sign in with it."""
