import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from tests.playing import marked, marker
from tests.support import eventually, write_files
from tests.workbench.commands import MATE_IN_ONE, games_in, run, shuffler

HOUSE = ("house:greedy", "house:random")


def start(*arguments, **options):
    command = [sys.executable, "-m", "tiltyard", "match", *map(str, arguments)]
    return subprocess.Popen(command, start_new_session=True, **options)


def test_each_opening_is_played_from_both_sides_and_django_stays_out(here):
    (here / "book.pgn").write_text("1. a2-a3 *\n\n1. h2-h3 *\n")
    said = run(
        "match", *HOUSE, "--game", "breakthrough", "--games", 4, "--openings", "book.pgn", "--snapshot",
        "--jsonl", "out/g.jsonl", "--pgn", "g.pgn", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
    )  # fmt: skip
    games = games_in(here / "out/g.jsonl")
    assert [game["white"] for game in games] == [*HOUSE, *HOUSE]
    assert [game["start_fen"].split("/")[5] for game in games] == ["W7", "W7", "7W", "7W"]
    wins = sum(game["result"] == ("1-0" if game["number"] % 2 else "0-1") for game in games)
    assert f"house:greedy {wins} - {4 - wins} house:random" in said
    assert "95% interval" in said
    assert (here / "g.pgn").read_text().count("[Event ") == 4
    imported = set(re.findall(r"\| +(\w+)$", said, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"django", "scipy", "numpy", "openai", "jinja2"}


def test_a_failure_shows_why_where_and_the_traceback(here):
    shuffler(here / "one/bot", each_move="assert fen.endswith(' 1'), '\\x1b[2J[red]too far'")
    shuffler(here / "other/bot")
    said = run("match", "one/bot", "other/bot", "--sandbox", "none", "--jsonl", "g.jsonl")
    assert "bot (A) failed in game 1 at ply 2 (crash)" in said
    assert "FEN: rnbqkb1r/pppppppp/5n2/8/8/5N2/PPPPPPPP/RNBQKB1R w KQkq - 2 2" in said
    assert "AssertionError: [red]too far" in said
    assert "tiltyard replay g.jsonl --number 2 --ply 3" in said
    assert "Score: bot (A) 0 - 2 bot (B)" in said


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["empty", "house:random"], 1, "empty"),
        ([*HOUSE, "--openings", "bad.epd"], 2, "bad.epd, line 2"),
        ([*HOUSE, "--resume"], 2, "--jsonl"),
    ],
)
def test_a_mistake_gets_one_line_and_its_status(here, arguments, status, message):
    write_files(here, {"empty/notes.txt": "", "bad.epd": f"{MATE_IN_ONE}\nwhat"})
    [line] = run("match", *arguments, status=status).splitlines()
    assert message in line


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_ten_games_interrupted_and_resumed_are_exactly_ten(here, sandbox):
    mark = marker()
    shuffler(here, f"import subprocess, time; subprocess.Popen(['sleep', '{mark}'])", "time.sleep(0.01)")
    arguments = [".", ".", "--games", 10, "--jsonl", "g.jsonl", "--pgn", "g.pgn", "--sandbox", sandbox]
    arguments += ["--set", "ponder=false"]
    with start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as match:
        eventually(lambda: (here / "g.pgn").exists() and (here / "g.pgn").read_text().count("[Event") > 1)
        eventually(lambda: marked(mark))
        os.killpg(match.pid, signal.SIGINT)
        said = match.communicate()[0]
    assert (match.returncode, marked(mark)) == (130, []), said
    assert "--resume" in said and "Traceback" not in said
    before = games_in(here / "g.jsonl")
    assert 2 <= len(before) < 10
    (here / "g.jsonl").write_bytes((here / "g.jsonl").read_bytes()[:-40])

    said = run("match", *arguments, "--resume")
    games = games_in(here / "g.jsonl")
    assert [game["number"] for game in games] == list(range(1, 11))
    assert sum(game in before for game in games) == len(before) - 1
    assert {game["termination"] for game in games} == {"threefold_repetition"}
    assert sorted(map(int, re.findall(r'Round "(\d+)"', (here / "g.pgn").read_text()))) == list(range(1, 11))
    assert "10 draws" in said


def test_one_game_on_a_terminal_draws_its_board():
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    with start(*HOUSE, "--games", 1, "--fen", MATE_IN_ONE, stdout=theirs, env=environment) as match:
        os.close(theirs)
        shown = b""
        while b"Endings" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert match.returncode == 0
    assert b"8  R  .  .  .  .  .  .  k" in shown
    assert b"1. Ra8#" in shown


def test_a_slow_import_brings_the_advice_to_use_snapshots(here):
    shuffler(here / "slow", "import time; time.sleep(0.6)")
    assert "With --snapshot" in run("match", "slow", "slow")


def test_compare_stops_by_itself_and_takes_a_revision(here):
    shuffler(here / "bots/mine", each_move="return 'resign'")
    for command in ("init -q", "add .", "-c user.name=t -c user.email=t@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)
    (here / "bots/mine/agent.py").write_text(
        "import chess\ndef get_move(fen, ms):\n    return next(iter(chess.Board(fen).legal_moves)).uci()\n"
    )
    arguments = ["compare", "bots/mine", "git:HEAD", "--elo1", 200, "--jsonl", "g.jsonl"]
    said = run(*arguments)
    assert "Verdict: mine is stronger than mine@HEAD." in said
    # Each won pair adds log(0.76 / 0.5) = 0.42 to the ratio, and 2.94 passes.
    assert "[0, 0, 0, 0, 8]" in said
    games = games_in(here / "g.jsonl")
    assert games[0]["start_fen"] == games[1]["start_fen"] != games[2]["start_fen"]
    assert games[0]["tags"]["match.snapshot"] == "yes"
    assert "Verdict: mine is stronger" in run(*arguments, "--resume")
    assert games_in(here / "g.jsonl") == games
