"""The Global Chess Challenge's contract: a language model, and the template of its prompt."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "llm",
    "language models",
    summary=(
        "A Hugging Face repo at one revision, with a Jinja template. Each move is one prompt, and the "
        "first <uci_move> in the reply counts."
    ),
    is_entered=True,
    default_rules="gcc",
    chess_only=True,
    needs_memory=False,
    check="model",
)
