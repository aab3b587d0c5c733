"""A program in another language: built from source, and spoken to in lines or in UCI."""

from tiltyard.intake.contracts import Contract

CONTRACT = Contract(
    "program",
    "programs",
    summary=(
        "A zip of source, such as main.cpp or Main.java, which is built and run with no network. It "
        "prints ready, reads each turn as lines up to go, and prints its move. Binaries are refused."
    ),
    is_entered=True,
    has_files=True,
    default_rules="chessathon",
    is_published=False,
    ponders=True,
    check="games",
)
