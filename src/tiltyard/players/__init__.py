"""One adapter per contract, behind one Player protocol."""
