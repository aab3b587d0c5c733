"""The Global Chess Challenge's contract: a language model, and the template of its prompt."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "llm",
    "language models",
    summary="A model on Hugging Face, and the template of its prompt.",
    is_entered=True,
    default_rules="gcc",
    chess_only=True,
    needs_memory=False,
    check="model",
)
