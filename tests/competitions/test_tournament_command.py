"""`tiltyard tournament`, through real sandboxes."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.browser import chromium, open_tab
from tests.support import eventually, tiltyard

GREEDY = """import chess
def get_move(fen, time_left_ms):
    board = chess.Board(fen)
    return max(board.legal_moves, key=lambda move: (board.is_capture(move), move.uci())).uci()
"""
QUICK = ["--tc", "30+1", "--set", "ply_cap=20", "--set", "ponder=false"]


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    """A class's zips, played as a round robin that is killed once and resumed."""
    folder = tmp_path_factory.mktemp("evening")
    (folder / "class").mkdir()
    for name, source in {"ada": GREEDY, "=bo<i>": GREEDY, "crash": "def get_move(f, t): 1 / 0"}.items():
        with zipfile.ZipFile(folder / "class" / f"{name}.zip", "w") as archive:
            archive.writestr("agent.py", source)
    (folder / "class" / "essay.zip").write_text("Not a zip at all.")
    arguments = ["tournament", "class", "house:random", *QUICK]
    records = folder / "tournament" / "games.jsonl"
    with subprocess.Popen([sys.executable, "-m", "tiltyard", *arguments], cwd=folder) as first:
        eventually(lambda: records.exists() and records.read_text().count("\n") >= 3, 300)
        first.send_signal(signal.SIGKILL)
    with records.open("a") as file:
        file.write('{"format": 1, "num')
    return folder, arguments, tiltyard(*arguments, "--resume", cwd=folder)


def test_a_resumed_tournament_has_each_game_once_in_every_output(evening):
    folder, _, done = evening
    assert done.returncode == 0, done.stderr
    assert "Resuming after" in done.stdout and "Left out: essay.zip" in done.stderr
    out = folder / "tournament"
    (stage,) = json.loads((out / "results.json").read_text())["stages"]
    games = [game for each in stage["rounds"] for pairing in each["pairings"] for game in pairing["fixtures"]]
    assert sorted(game["game"] for game in games) == list(range(1, 13))
    assert len({(game["white"], game["black"]) for game in games}) == 12
    assert (out / "games.pgn").read_text().count("[Event ") == 12
    rows = list(csv.DictReader((out / "standings.csv").open(encoding="utf-8-sig")))
    assert sum(float(row["Points"]) for row in rows) == 12
    assert (rows[-1]["Name"], rows[-1]["Points"]) == ("crash", "0.0") and "'=bo<i>" in {
        row["Name"] for row in rows
    }
    ranked = json.loads(
        tiltyard("standings", out / "standings.trf", "--tiebreaks", "DE,SB,WIN", "--json").stdout
    )
    assert [row["name"] for row in ranked] == [row["Name"].lstrip("'") for row in rows]


def test_finished_games_are_not_overwritten_or_mixed_with_other_settings(evening):
    folder, arguments, _ = evening
    again, changed = (
        tiltyard(*arguments, cwd=folder),
        tiltyard(*arguments, "--resume", "--seed", 5, cwd=folder),
    )
    assert (again.returncode, changed.returncode) == (2, 2)
    assert "Add --resume" in again.stderr and "other agents or settings" in changed.stderr


def test_the_report_replays_a_game_and_fetches_nothing(evening):
    with chromium() as browser, open_tab(browser, offline=True) as tab:
        tab.goto((evening[0] / "tournament" / "report.html").as_uri())
        assert tab.get_by_text("=bo<i>").first.is_visible() and tab.get_by_text("not a zip").is_visible()
        score = tab.locator(".crosstable a.score.good").first
        game = tab.locator(score.get_attribute("href"))
        score.click()
        game.get_by_role("button", name="First position").click()
        assert game.locator(".board i").count() > 20


def test_a_dry_run_of_a_preset_counts_games_and_writes_nothing(tmp_path):
    done = tiltyard(
        "tournament", *["house:random"] * 5, "--competition", "chessathon", "--dry-run", cwd=tmp_path
    )
    assert "Ladder: 5 entrants, 10 rounds, 60 games" in done.stdout
    assert "fill only 5 of 13 rounds" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "at least two agents"),
        (["nowhere.zip"], "nowhere.zip"),
        (["house:greedy", "--format", "knockout", "--rounds", "3"], "Leave --rounds out"),
        (["house:greedy", "--competition", "agl", "--rounds", "3"], "already decides --rounds"),
    ],
)
def test_bad_usage_is_explained(tmp_path, arguments, message):
    done = tiltyard("tournament", "house:random", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr


def test_a_competition_file_may_name_a_game_file_beside_it(tmp_path):
    (tmp_path / "cup").mkdir()
    shutil.copy(Path(__file__).parents[1] / "games" / "files" / "tricks.py", tmp_path / "cup")
    stage = '[[stages]]\nformat = "round-robin"\ngames_per_pairing = 2\ncycles = 2\n'
    (tmp_path / "cup" / "cup.toml").write_text(f'name = "Cup"\ngame = "tricks.py"\n{stage}')
    done = tiltyard(
        "tournament", "house:random", "house:random", "--competition", "cup/cup.toml", cwd=tmp_path
    )

    assert done.returncode == 0, done.stderr
    records = [
        json.loads(line) for line in (tmp_path / "tournament" / "games.jsonl").read_text().splitlines()
    ]
    assert len(records) == 4 and len({record["deal"] for record in records}) == 2
    assert len({(record["tags"]["round"], record["deal"]) for record in records}) == 2
    assert not (tmp_path / "tournament" / "games.pgn").exists()
