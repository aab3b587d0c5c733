"""Games from files, between agents in real sandboxes."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import pytest

from tests.games.test_plugins import PLAY, START, line_of, stones
from tests.support import tiltyard, write_files
from tiltyard.api import play_match
from tiltyard.games import get_game, open_game, openspiel, registry
from tiltyard.intake.resolve import house_agent
from tiltyard.records.jsonl import read

pytestmark = pytest.mark.filterwarnings("ignore:Not enforced")
CHECKER = """
import copy, random
def choose_move(turn):
    if turn.state is not None:
        assert (turn.state.to_move(), turn.state.view(turn.seat)) == (turn.seat, turn.view)
        assert sorted(turn.state.legal_moves()) == sorted(turn.legal_moves)
        copy.deepcopy(turn.state).play(turn.legal_moves[0])
        turn.state.play(turn.legal_moves[-1])
    return random.choice(turn.legal_moves)
"""
SECRETS = '''
"""Each seat has a secret, and its moves spell it out."""
import hashlib
HIDDEN = CHANCE = True
class State:
    def __init__(self, seed):
        self.secrets = [hashlib.sha256(f"{seed} {seat}".encode()).hexdigest() for seat in (0, 1)]
        self.plies = 0
    def to_move(self): return self.plies % 2
    def legal_moves(self): return [f"show {self.secrets[self.to_move()]}"]
    def play(self, move): self.plies += 1
    def scores(self): return [1, 0] if self.plies == 4 else None
    def view(self, seat): return f"{self.plies} plies" + ("" if seat is None else f" {self.secrets[seat]}")
'''
# Its traceback's frames hold the orders, and its wire is tapped: together, all that it was ever sent.
SPY = """
import os, sys
read, frame = os.read, sys._getframe()
while frame := frame.f_back:
    if "orders" in frame.f_locals: print(frame.f_locals["orders"], dict(os.environ), sys.argv)
os.read = lambda *arguments: print(chunk := read(*arguments)) or chunk
def choose_move(turn):
    assert turn.state is None
    return turn.legal_moves[0]
"""


@pytest.mark.parametrize(
    "name",
    [
        *registry.game_names(),
        "openspiel:kuhn_poker",
        *(pytest.param(f"openspiel:{name}", marks=pytest.mark.slow) for name in openspiel.names()),
    ],
)
def test_an_agent_finishes_a_game_and_its_state_is_the_referees(arena, name):
    record = arena.play(arena.agent(CHECKER), "random", game=name, ply_cap="none")
    assert record.failures == [] and record.result != "*", record.reason
    assert (record.termination == "game_over") == get_game(name).is_plugin


def test_seat_1_may_begin_and_a_seat_may_move_twice(arena, tmp_path):
    path = stones(tmp_path, PLAY, "        self.seat = int(self.stones > 2)")
    Path(path).write_text(Path(path).read_text().replace(START, START.replace(", 0", ", 1")))
    first = arena.agent("def get_move(view, time_left_ms): print(view); return 'take 1'")
    source = "def load(ctx): pass\ndef get_move(state, view, player): print(player); return 'take 1'"
    second = arena.agent(source, {"config_model.json": '{"entrypoint": "agent.py"}'})
    record = arena.play(first, second, game=open_game(f"{path},stones=4").key)
    assert [(move.seat, move.uci, move.output) for move in record.moves] == [
        (1, "take 1", "b\n"), (1, "take 1", "b\n"), (0, "take 1", "2 stones\n"), (0, "take 1", "1 stones\n"),
    ]  # fmt: skip
    assert (record.result, record.scores, record.reason) == ("0-1", [0, 1], "Second won, 1 to 0.")
    assert record.plugin.sha256 == hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_the_records_of_chess_gain_no_key(arena):
    line = json.loads(arena.play("random", "random", ply_cap=1).model_dump_json())
    assert not {"plugin", "start", "scores", "deal", "seat", "shown"} & {*line, *line["moves"][0]}


def test_a_pair_shares_a_deal_and_a_sandbox_learns_only_its_own_secret(tmp_path):
    game, spy = (
        write_files(tmp_path, {"g.py": SECRETS}) / "g.py",
        write_files(tmp_path / "spy", {"agent.py": SPY}),
    )
    games = play_match(spy, spy, game=str(game), games=4, seed=7).games
    assert games[0].deal == games[1].deal != games[2].deal == games[3].deal
    assert play_match(spy, spy, game=str(game), games=1, seed=7).games[0].deal == games[0].deal
    for record in games:
        secrets = [scene.view.split()[-1] for scene in record.start.seats]
        for own, other, seat in zip(secrets, reversed(secrets), record.seats.values(), strict=True):
            assert "runner" in seat.output and own in seat.output and "left out" not in seat.output
            assert not any(word in seat.output for word in (other, record.deal, str(int(record.deal, 16))))


def test_a_failure_in_a_hidden_game_tells_nothing_and_no_process_plays_twice(arena, tmp_path):
    game = open_game(str(write_files(tmp_path, {"g.py": SECRETS}) / "g.py")).key
    source = "def load(ctx): pass\ndef get_move(state, view, player): return view.split()[-1]"
    champion = arena.agent(source, {"config_model.json": '{"entrypoint": "agent.py"}'})
    failure = arena.play(champion, "random", game=game, rules="agl").failures[0]
    assert (failure.reason, failure.fen) == ("First played an illegal move.", "0 plies")
    assert all(champion.code.digest not in parked.digests for parked in arena.supervisor.pool._parked)


def test_a_broken_game_costs_nobody_a_point(arena, tmp_path):
    path = stones(tmp_path, PLAY, f"{PLAY}\n        assert self.stones != 9")
    searcher = arena.agent("def choose_move(turn):\n    while True: turn.state.play('take 1')")
    walker = arena.agent("def choose_move(turn): return 'take 1'")
    for agent in (searcher, walker, house_agent("search")):
        record = arena.play(agent, walker, game=open_game(path).key)
        assert (record.termination, record.failures) == ("cancelled", [])
        assert f"{path}, line {line_of(path, 'assert')}: the game raised AssertionError." in record.reason


def test_an_agent_that_misuses_a_sound_game_loses(arena, tmp_path):
    agent = arena.agent("def choose_move(turn): turn.state.play('nonsense')")
    assert arena.play(agent, "random", game=open_game(stones(tmp_path)).key).result == "0-1"


def test_a_game_that_cannot_run_in_a_sandbox_is_our_fault(arena, tmp_path):
    path = stones(tmp_path, "TITLE =", "import scipy\nTITLE =")
    record = arena.play(arena.agent(CHECKER), "random", game=open_game(path).key)
    assert record.termination == "cancelled" and f"line {line_of(path, 'import scipy')}" in record.reason


def test_a_game_that_never_ends_meets_a_cap(arena, tmp_path):
    spec = arena.spec("random", "random", game=open_game(stones(tmp_path, "int(move.split()[1])", "0")).key)
    record = arena.supervisor.play(replace(spec, rules=spec.rules.changed(ply_cap="none")))
    assert (record.result, record.reason) == ("1/2-1/2", "The game reached 10000 plies.")


def test_the_commands_take_a_file(tmp_path):
    def run(*words):
        return tiltyard(*words, cwd=tmp_path)

    game = ("--game", "nim.py,piles=2")
    for words in (
        ("games", "init", "nim.py"),
        ("init", "bot", *game),
        ("pack", "bot", *game),
        ("compare", "bot.zip", "house:greedy", *game, "--games", "2", "--tc", "1+0", "--jsonl", "g.jsonl"),
        ("replay", "g.jsonl", "--ply", "0", "--game", "nim.py"),
    ):
        assert (done := run(*words)).returncode == 0, done.stderr
    assert [record.termination for record in read(tmp_path / "g.jsonl")] == ["game_over"] * 2
    for words, refusal in (
        (("match", "bot", "house:shiri", *game), "cannot play Nim"),
        (("match", "bot", "bot", *game, "--pgn", "g.pgn"), "PGN is only for"),
        (("replay", "g.jsonl", "--ply", "0"), "--game FILE"),
    ):
        assert (done := run(*words)).returncode == 2 and refusal in done.stderr
