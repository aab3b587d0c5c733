"""The board, graphs and self-contained HTML, for the site and the command line."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
