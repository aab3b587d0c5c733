"""The AI Chessathon's contract: agent.py with `get_move(fen, time_left_ms)`, or with `choose_move(turn)`."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "zip",
    "zip agents",
    summary="A zip with `agent.py`, which defines `choose_move(turn)` or `get_move(fen, time_left_ms)`.",
    is_entered=True,
    has_files=True,
    default_rules="chessathon",
    ponders=True,
    check="games",
    python="3.12",
    libraries=("numba", "onnxruntime", "torch"),
    installs_requirements=True,
)
