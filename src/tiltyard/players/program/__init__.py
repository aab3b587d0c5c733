"""A program in another language: built from source, and spoken to in lines or in UCI."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "program",
    "programs",
    summary="A zip of source, such as `main.cpp` or `Main.java`. It is built here, and reads lines.",
    is_entered=True,
    has_files=True,
    default_rules="chessathon",
    is_published=False,
    ponders=True,
    check="games",
)
