"""The views. Each parses a request, calls one function of the app, and renders."""
