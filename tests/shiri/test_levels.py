"""ShiRi's levels: their names, their play, and their use as opponents and as a scale."""

from itertools import pairwise

import pytest

from tests.playing import Arena
from tests.support import write_files
from tests.workbench.commands import games_in, run
from tiltyard import api
from tiltyard.arena.demand import Demand
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError
from tiltyard.games import GAMES, get_game
from tiltyard.intake import uci_engine
from tiltyard.intake.resolve import house_agent, resolve_agents
from tiltyard.players.base import Seat
from tiltyard.players.house.levels import LEVELS
from tiltyard.players.house.player import describe
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules
from tiltyard.workbench.scales import scale_for

CUP = """
name = "Cup"
game = "breakthrough"
[[stages]]
format = "gauntlet"
opponents = ["house:shiri-1"]
games = 1
[[stages]]
format = "ladder"
rounds = 1
anchors = { "house:shiri-2" = 800 }
"""


@pytest.fixture
def no_stockfish(monkeypatch):
    monkeypatch.delenv("TILTYARD_STOCKFISH", raising=False)
    monkeypatch.setattr(uci_engine, "_which", lambda program: None)


def test_each_level_searches_more_and_is_rated_higher_at_every_game():
    assert list(LEVELS) == [f"shiri-{number}" for number in range(1, 9)]
    for lower, higher in pairwise(LEVELS.values()):
        assert lower.simulations < higher.simulations
        assert all(lower.ratings[game] < higher.ratings[game] for game in GAMES)


@pytest.mark.parametrize("name", ["shiri-0", "shiri-9", "shiri-01", "shiri-", "shiri3"])
def test_a_wrong_level_is_told_the_right_ones(name):
    with pytest.raises(InputError, match=f"no house:{name}.*house:shiri, house:shiri-1 to house:shiri-8, "):
        resolve_agents([f"house:{name}"])


@pytest.mark.parametrize(("kind", "spare"), [("shiri", 1), ("shiri-unguided", 1), ("shiri-8", 0)])
def test_only_her_full_strength_wants_a_core_to_practise_on(kind, spare):
    rules = load_rules("agl-shiri").changed(ponder=True)
    seat = Seat(house_agent(kind), rules)
    launch = describe(seat, "chess")
    assert Demand.of(GameSpec("chess", seat, seat, rules), [launch, launch]).spare == spare
    assert launch.config["guided"] == (kind != "shiri-unguided")


@pytest.mark.parametrize("game", GAMES)
def test_with_no_stockfish_her_levels_are_the_scale(no_stockfish, game):
    scale = scale_for(get_game(game), load_rules("agl").changed(memory_mb=64))
    for kind, level in LEVELS.items():
        seat = scale.seat(scale.nearest(level.ratings[game] + 0.4))
        assert (seat.agent.name, seat.rules.clock, seat.rules.memory_mb) == (f"house:{kind}", None, 512)
    assert ("Stockfish was not found" in scale.description) == (game == "chess")


def test_a_wrong_path_to_stockfish_does_not_change_the_scale(monkeypatch, tmp_path):
    monkeypatch.setenv("TILTYARD_STOCKFISH", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="TILTYARD_STOCKFISH"):
        api.rate("house:random")


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_a_level_plays_the_same_moves_on_any_clock(tmp_path, game):
    with Supervisor() as supervisor:
        arena = Arena(supervisor, tmp_path)
        first, second = (
            arena.play(
                "shiri-1", "shiri-3", rules="agl-shiri", game=game, clock=clock, ply_cap=6, ponder=ponder
            )
            for clock, ponder in (("60+1", False), ("600+5", True))
        )
    assert [move.uci for move in first.moves] == [move.uci for move in second.moves]
    for kind, move in zip(("shiri-1", "shiri-3"), first.moves, strict=False):
        assert move.notes["simulations"] == LEVELS[kind].simulations


@pytest.mark.slow
def test_the_top_level_does_not_lose_on_a_short_clock(tmp_path):
    with Supervisor() as supervisor:
        record = Arena(supervisor, tmp_path).play("shiri-8", "shiri-8", clock="2+0.02", ply_cap=60)
    assert record.failures == [] and len(record.moves) > 10


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Not enforced")
def test_an_agent_is_rated_against_her_levels(no_stockfish):
    rated = api.rate("house:random", games=4, tc="5+0.1", concurrency=1, overrides={"ponder": False})
    assert rated.games == 4 and "ShiRi's levels at Chess" in rated.scale
    assert set(rated.levels) <= {level.ratings["chess"] for level in LEVELS.values()}


@pytest.mark.slow
def test_the_commands_rate_at_breakthrough_and_take_levels_as_anchors_and_opponents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = run("rate", "house:random", "--game", "breakthrough", "--games", 2, "--tc", "5+0.1")
    assert "ShiRi's levels at Breakthrough" in said and games_in(tmp_path / "rate.jsonl")[0]["black"] in said
    write_files(tmp_path, {"cup.toml": CUP})
    run("tournament", "house:greedy", "--competition", "cup.toml", "--set", "ponder=false")
    games = games_in(tmp_path / "tournament/games.jsonl")
    assert [{game["white"], game["black"]} - {"house:greedy"} for game in games] == [
        {"house:shiri-1"},
        {"house:shiri-2"},
    ]
