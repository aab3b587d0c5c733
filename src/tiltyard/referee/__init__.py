"""One game: its clocks and its failure policy."""
