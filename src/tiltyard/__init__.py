"""Tiltyard: competitions between game-playing programs."""
