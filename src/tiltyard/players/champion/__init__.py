"""The Artificial Gladiator League's contract: `load(ctx)` once, then `get_move(state, fen, player)`."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "champion",
    "champions",
    summary=(
        "config_model.json names a file with load(ctx), which runs once, and get_move(state, fen, "
        "player). It runs on Python 3.11 with chess, numpy and CPU torch, with no network."
    ),
    is_entered=True,
    has_files=True,
    takes_data=True,
    default_rules="agl",
    ponders=True,
    python="3.11",
    libraries=("torch",),
)
