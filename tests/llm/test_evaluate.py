"""`tiltyard evaluate`, as its user runs it."""

import json
import os
import shutil
from collections import Counter

import pytest

from tests.model_standin import Answer, StandInModel, model_files, resigning, server_toml
from tests.support import require, tiltyard, write_files
from tiltyard.analysis.assessment import entrant_colour
from tiltyard.games import CHESS
from tiltyard.intake.resolve import house_agent
from tiltyard.records import jsonl
from tiltyard.records.turns import turns_of
from tiltyard.rulesets import load_rules
from tiltyard.workbench.evaluation import plan_baseline

KEY = "sk-a-key-that-must-stay-secret"
SMALL = ("--depth", 3, "--set", "ply_cap=6")


def test_the_official_plan_is_fifty_games_an_opponent_with_equal_colours():
    baseline = plan_baseline(house_agent("greedy"), load_rules("gcc"))
    specs = [baseline.spec(number) for number in range(1, baseline.games + 1)]
    seats = [(colour, seat.agent.options) for spec in specs for colour, seat in spec.seats.items()]
    opponents = [(colour, it["depth"], it["options"]["Skill Level"]) for colour, it in seats if "depth" in it]
    assert Counter(opponents) == {
        (colour, depth, "0"): 25 for colour in ("white", "black") for depth in (1, 5)
    }
    assert {spec.start_fen for spec in specs} == {CHESS.start_fen}


def test_each_opening_meets_each_opponent_from_each_side():
    baseline = plan_baseline(house_agent("greedy"), load_rules("gcc"), openings=["a", "b"])
    assert "".join(baseline.spec(number).start_fen for number in range(1, 10)) == "aaaabbbba"


def test_a_run_is_played_resumed_scored_again_and_compared(tmp_path):
    write_files(tmp_path, {"mine.jinja": "My prompt: {{ FEN }} {{ fen }}"})
    options = {"cwd": tmp_path, "env": os.environ | {"TILTYARD_API_KEY": KEY}}
    hostile = Answer("</script><img src=x onerror=alert(1)>", finish_reason="length")
    with StandInModel(hostile, play=resigning(2)) as server:
        command = ("evaluate", "mine.jinja", "--endpoint", server.url, "--model", "m", *SMALL)
        first = tiltyard(*command, "--games", 1, **options)
        server.script = [Answer("Gone", status=404)] * 2
        broken = tiltyard(*command, "--games", 2, "--resume", **options)
        resumed = tiltyard(*command, "--games", 2, "--resume", "--json", **options)
    assert first.returncode == 0, first.stderr
    assert "Did you mean 'FEN'?" in first.stderr
    assert all(text in first.stdout for text in ("ACPL: ", "unofficial", "cut off by max_tokens"))
    assert (broken.returncode, "ACPL" in broken.stdout) == (3, False)
    score = json.loads(resumed.stdout)
    assert (score["games"], score["resignations"], score["official"]) == (2, 2, False)
    assert [record.number for record in jsonl.read(tmp_path / "evaluation.jsonl")] == [1, 2]
    assert set(server.keys) == {f"Bearer {KEY}"}

    again = tiltyard(
        "evaluate", "evaluation.jsonl", "--depth", 3, "--against", "evaluation.jsonl", "--json", **options
    )
    assert json.loads(again.stdout) | {"difference": None} == score
    assert json.loads(again.stdout)["difference"]["mean"] == 0
    page = (tmp_path / "evaluation.html").read_text("utf-8")
    assert all(text in page for text in ("My prompt: ", "looks safe", "not clearly different", "onerror"))
    assert "<img src=x" not in page
    assert not any(KEY in path.read_text("utf-8") for path in tmp_path.iterdir())


@pytest.mark.slow
def test_a_folder_is_served_with_the_default_template(tmp_path):
    write_files(tmp_path / "model", model_files(resign_after=0))
    write_files(tmp_path, {"server.toml": server_toml()})
    done = tiltyard("evaluate", "model", "--server", "server.toml", "--games", 1, *SMALL, cwd=tmp_path)
    assert "ACPL: 1000.0" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["broken.jinja", "--endpoint", "http://127.0.0.1:1", "--model", "m"], 1, "line 2"),
        ([], 2, "Name the model"),
    ],
)
def test_mistakes_are_found_before_any_game(tmp_path, arguments, status, reason):
    done = tiltyard("evaluate", *arguments, cwd=write_files(tmp_path, {"broken.jinja": "a\n{{ b"}))
    assert (done.returncode, reason in done.stderr) == (status, True), done.stderr
    assert not (tmp_path / "evaluation.jsonl").exists()


@pytest.mark.slow
def test_a_real_model_plays_real_moves(tmp_path):
    require(shutil.which("llama-server"), "llama.cpp")
    # 135 million parameters know no chess. They can copy a move, and that is all that this needs.
    template = "Repeat this line exactly:\n<uci_move>{{ first_legal_move }}</uci_move>"
    done = tiltyard(
        *(
            "evaluate",
            "hf:HuggingFaceTB/SmolLM2-135M-Instruct",
            "--server",
            "llama.cpp",
            "--template",
            "t.jinja",
        ),
        *("--max-tokens", 24, "--temperature", 0, "--games", 2, "--set", "move_limit_s=120", *SMALL),
        cwd=write_files(tmp_path, {"t.jinja": template}),
    )
    assert done.returncode == 0, done.stderr
    records = jsonl.read(tmp_path / "evaluation.jsonl")
    turns = [turn for record in records for turn in turns_of(record, entrant_colour(record)).values()]
    assert sum(turn.attempts[-1].flaw is None for turn in turns) >= 4, turns
