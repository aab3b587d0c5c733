"""A chess engine that is installed on this machine. It is the user's own, and has no sandbox."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract("uci", "engines", chess_only=True)
