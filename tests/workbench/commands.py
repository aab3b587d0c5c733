"""Agents and shorthand for tests of the real commands."""

import json
import textwrap

from tests.playing import SHUFFLER
from tests.support import tiltyard, write_files

MATE_IN_ONE = "7k/8/6K1/8/8/8/8/R7 w - - 0 1"


def shuffler(folder, setup="", each_move="pass"):
    """Two of them draw by repetition after eight plies."""
    body = textwrap.indent(textwrap.dedent(each_move), "    ")
    source = f"{SHUFFLER}\n{textwrap.dedent(setup)}\n"
    source += f"def get_move(fen, time_left_ms):\n{body}\n    return shuffle(fen)\n"
    return write_files(folder, {"agent.py": source})


def run(*arguments, status=0, **options):
    """All that the command printed."""
    done = tiltyard(*arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def games_in(path):
    return sorted(map(json.loads, path.read_text().splitlines()), key=lambda game: game["number"])
