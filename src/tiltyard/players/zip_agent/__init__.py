"""The AI Chessathon's contract: agent.py with `get_move(fen, time_left_ms)`, or with `choose_move(turn)`."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "zip",
    "zip agents",
    summary=(
        "agent.py stands at the top of the zip, with choose_move(turn), which returns one of "
        "turn.legal_moves, or with get_move(fen, time_left_ms). The time is read before the move, and the "
        "increment lands after it. It runs on Python 3.12 with chess, numpy, numba, onnxruntime and CPU "
        "torch, with no network. Native binaries are refused."
    ),
    is_entered=True,
    has_files=True,
    default_rules="chessathon",
    ponders=True,
    check="games",
    python="3.12",
    libraries=("numba", "onnxruntime", "torch"),
    installs_requirements=True,
)
