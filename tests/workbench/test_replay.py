import pytest

from tests.workbench.commands import games_in, run, shuffler
from tests.workbench.games import record_of
from tiltyard.faults import InputError
from tiltyard.games import Colour
from tiltyard.workbench.replay import position_at, recorded_agent

REMEMBERS = """
    requests.append((fen[:24], time_left_ms))
    print(requests)
    assert len(requests) < 3
"""


def test_the_build_that_played_gets_the_same_requests_and_a_fix_can_be_tried(here):
    shuffler(here / "bot", "requests = []", REMEMBERS)
    run("match", shuffler(here / "other"), "bot", "--games", 1, "--tc", "30+0.25", "--jsonl", "g.jsonl")
    [failure] = games_in(here / "g.jsonl")[0]["failures"]
    seen = [line for line in failure["output"].splitlines() if line.startswith("[(")][-1]
    assert seen.count("), (") == 2

    shuffler(here / "bot")
    said = run("replay", "g.jsonl", "--ply", failure["ply"])
    assert seen in said
    assert "Earlier requests: 2, all answered as in the game." in said
    assert "Now: bot raised AssertionError" in said
    assert "Now: bot played Nf6 (g8f6)" in run(
        "replay", "g.jsonl", "--ply", 5, "--agent", "bot", "--sandbox", "none"
    )


def test_a_house_agent_gets_its_seed_again(here):
    run("match", "house:random", "house:random", "--set", "ply_cap=20", "--jsonl", "g.jsonl")
    said = run("replay", "g.jsonl", "--number", 2, "--ply", 11)
    assert "Earlier requests: 5, all answered as in the game." in said
    assert said.count(f"({games_in(here / 'g.jsonl')[1]['moves'][11]['uci']})") == 2


def test_what_cannot_be_replayed_says_what_to_do():
    with pytest.raises(InputError, match="from 0 to 2"):
        position_at(record_of("1. e4 e5"), 3)
    with pytest.raises(InputError, match="--agent"):
        recorded_agent(record_of("1. e4 e5"), Colour.WHITE)
