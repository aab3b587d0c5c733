"""The pages and record files that the lab's commands write."""

from pathlib import Path

from tiltyard.cli.terminal import notify
from tiltyard.faults import InputError
from tiltyard.workbench.match.files import MatchFiles

TOURNAMENT_FILES = (
    "games.jsonl", "games.pgn", "report.html", "results.json", "standings.csv", "standings.trf",
    *(f"stage-{number}.{kind}" for number in range(1, 20) for kind in ("csv", "trf")),
)  # fmt: skip
# One command's output must not change the agent under another that is waiting to be resumed.
_USUAL = (
    "tune.jsonl",
    "tune.html",
    "rate.jsonl",
    "suite.jsonl",
    "suite.html",
    "profile.html",
    *(f"tournament/{name}" for name in TOURNAMENT_FILES),
)


def lab_files(jsonl: Path | None, pgn: Path | None, resume: bool, page: Path | None = None) -> MatchFiles:
    if page and (page.is_dir() or page.resolve() in [each.resolve() for each in (jsonl, pgn) if each]):
        raise InputError(f"{page}: the page cannot go there. Give --out a file of its own.")
    return MatchFiles(jsonl, pgn, resume, (*map(Path, _USUAL), *([page] if page else [])))


def write_page(path: Path, html: str) -> bool:
    """A result that took hours is still printed if this fails."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(html, encoding="utf-8", errors="replace")
    except OSError as error:
        notify(f"{path}: cannot be written ({error.strerror}). Name another with --out.")
        return False
    return True
