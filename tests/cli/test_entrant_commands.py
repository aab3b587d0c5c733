"""init, rules and pack."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.support import tiltyard, write_files
from tiltyard.intake.packing import pack_folder
from tiltyard.rulesets import load_rules

AGENT = "import chess\ndef get_move(fen, ms): return next(iter(chess.Board(fen).legal_moves)).uci()\n"


@pytest.mark.parametrize(
    ("contract", "game"),
    [
        ("zip", "chess"),
        ("champion", "breakthrough"),
        pytest.param("zip", "breakthrough", marks=pytest.mark.slow),
        pytest.param("champion", "chess", marks=pytest.mark.slow),
    ],
)
def test_every_starter_plays_without_a_fault(tmp_path, contract, game):
    assert tiltyard("init", "bot", "--contract", contract, "--game", game, cwd=tmp_path).returncode == 0
    options = ["--game", game, "--games", 1, "--set", "ply_cap=8", "--jsonl", "games.jsonl"]
    run = tiltyard("match", "bot", "house:random", *options, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    record = json.loads((tmp_path / "games.jsonl").read_text())
    assert record["termination"] in ("ply_cap", "checkmate")
    assert not any(move["substituted"] for move in record["moves"])


def test_init_overwrites_nothing(tmp_path):
    write_files(tmp_path, {"search.py": "mine"})
    run = tiltyard("init", tmp_path)
    assert (run.returncode, [path.read_text() for path in tmp_path.iterdir()]) == (2, ["mine"])
    assert "search.py exists already" in run.stderr


def test_a_printed_rule_set_loads_as_the_same_rules(tmp_path):
    printed = tiltyard("rules", "gcc", "--set", "cpu_share=0.5", "--toml").stdout
    (tmp_path / "copy.toml").write_text(printed)
    assert load_rules(tmp_path / "copy.toml") == load_rules("gcc", ["cpu_share=0.5"])


def test_rules_are_listed_and_shown():
    assert "chessathon-final" in tiltyard("rules").stdout
    assert ["clock", "180+1"] in [line.split()[:2] for line in tiltyard("rules", "agl").stdout.splitlines()]


def test_pack_leaves_out_clutter_unless_the_source_names_it(tmp_path):
    kept = ["net/weights.npz", "openings.pgn", "wanted.log"]
    dropped = [".env", "old.zip", "games.pgn", "tests/test_a.py", "__pycache__/agent.pyc", "runs/1/big.pt"]
    files = {"agent.py": AGENT + "BOOK = 'openings.pgn'\n", **dict.fromkeys(kept + dropped, "")}
    folder = write_files(tmp_path / "bot", files)
    for name in ("one.zip", "two.zip"):
        pack_folder(folder, tmp_path / name, "chess", include=["wanted.*"], exclude=["runs/"])
        (folder / "agent.py").touch()
    assert zipfile.ZipFile(tmp_path / "one.zip").namelist() == ["agent.py", *kept]
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()


def test_pack_warns_of_what_the_zip_would_miss(tmp_path):
    source = (
        "def later():\n    import helpers, tqdm\n    open('../net.onnx'), open('book.bin'), open('a.txt')\n"
    )
    write_files(
        tmp_path, {"agent.py": AGENT + source, "a.txt": "", "requirements.txt": "tqdm".encode("utf-16")}
    )
    run = tiltyard("pack", "-o", "bot.zip", "--no-play", cwd=tmp_path)
    warned = [line.split()[4].rstrip(",") for line in run.stderr.splitlines() if line.startswith("Warning")]
    assert (run.returncode, warned) == (0, ["helpers", "../net.onnx", "book.bin"])
    assert zipfile.ZipFile(tmp_path / "bot.zip").read("requirements.txt") == b"tqdm"


def test_a_refused_zip_does_not_replace_the_last_one(tmp_path):
    write_files(tmp_path, {"bot/agent.py": AGENT, "bot/engine": b"\x7fELF", "bot.zip": "the last one"})
    run = tiltyard("pack", "bot", cwd=tmp_path)
    assert (run.returncode, (tmp_path / "bot.zip").read_text()) == (1, "the last one")
    assert "bot.zip: engine is a native binary" in run.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bot", "bot.zip"]


def test_pack_plays_the_zip_and_not_the_folder(tmp_path):
    write_files(tmp_path, {"bot/agent.py": AGENT + "open('.secret')\n", "bot/.secret": ""})
    run = tiltyard("pack", "bot", cwd=tmp_path)
    assert run.returncode == 1
    assert "FileNotFoundError" in run.stdout + run.stderr


def test_the_manuals_table_holds_the_shipped_values():
    text = (Path(__file__).parents[2] / "docs" / "rules.md").read_text()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    table = {row[0]: row[2:] for row in rows if len(row) == 5}
    for column, name in enumerate(table["Key"]):
        rules = load_rules(name)
        keys = set(type(rules).model_fields) - {"format", "name"}
        assert load_rules(name, [f"{key}={table[key][column]}" for key in keys]) == rules


def test_redirected_output_keeps_every_letter_whatever_the_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "club.toml").write_text('name = "Zoë"', encoding="utf-8")
    assert 'name = "Zoë"' in tiltyard("rules", tmp_path / "club.toml", "--toml", encoding="utf-8").stdout
