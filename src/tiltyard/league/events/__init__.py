"""Competitions on the site: registration, seasons, the director, judging and their pages."""
