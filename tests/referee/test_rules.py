"""The referee's own decisions, with scripted players that say what each move cost."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.playing import SHUFFLE
from tiltyard.faults import PlatformFault
from tiltyard.games import Colour, Termination, get_game
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import EntrantFault, Player, Reply, Seat
from tiltyard.records.game import GameRecord
from tiltyard.referee.game import Referee
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules

SILENCE = object()
CRASH = EntrantFault(Termination.CRASH, "crashed", charged_s=1)


class Scripted(Player):
    def __init__(self, *script, start=None, dead=False, cost_s=0.0):
        self.script, self.start, self.dead, self.cost_s = list(script), start, dead, cost_s
        self.requests, self.recoveries = [], 0

    def new_game(self, setup):
        if self.start:
            raise self.start

    def move(self, request):
        self.requests.append(request)
        step = self.script.pop(0)
        if step is SILENCE:
            raise EntrantFault(Termination.MOVE_TIMEOUT, "did not answer", charged_s=request.limit_s)
        if isinstance(step, Exception):
            raise step
        return Reply(step, charged_s=self.cost_s)

    def recover(self):
        self.recoveries += 1

    def is_dead(self):
        return self.dead

    def take_output(self):
        return "said"

    def all_output(self):
        return "all said"


def play(
    white, black, rules="chessathon", fen=None, game="chess", thinking_s=None, rated=False, seed=0, **changes
):
    rule_set = load_rules(rules).changed(**changes)
    seat = Seat(house_agent("random"), rule_set, thinking_s)
    spec = GameSpec(game, seat, seat, rule_set, fen, seed, rated)
    players = {Colour.WHITE: white, Colour.BLACK: black}
    return GameRecord.model_validate(Referee(spec, players, core_each=True, tend=lambda: None).play())


def shufflers(**options):
    return Scripted(*SHUFFLE[::2] * 9, **options), Scripted(*SHUFFLE[1::2] * 9, **options)


def outcome(record):
    return record.result, record.termination, len(record.moves)


def test_a_repetition_draws_only_once_it_is_on_the_board():
    assert outcome(play(*shufflers())) == ("1/2-1/2", "threefold_repetition", 8)
    assert outcome(play(*shufflers(), rules="gcc")) == ("1/2-1/2", "fivefold_repetition", 16)


def test_mate_comes_before_the_fifty_move_rule_and_the_ply_cap():
    record = play(Scripted("a1a8"), Scripted(), fen="7k/8/6K1/8/8/8/8/R7 w - - 99 80", ply_cap=1)
    assert outcome(record) == ("1-0", "checkmate", 1)


def test_a_dead_position_is_drawn_before_a_clock_can_run_out():
    record = play(Scripted(SILENCE), Scripted(), fen="8/8/4k3/8/8/3B4/2B1K3/8 w - - 0 1")
    assert outcome(record) == ("1/2-1/2", "insufficient_material", 0)


@pytest.mark.parametrize(("rules", "result"), [("chessathon", "1-0"), ("chessathon-final", "1/2-1/2")])
def test_a_flag_against_a_bare_king(rules, result):
    record = play(Scripted(), Scripted(SILENCE), rules, fen="8/8/3rk3/8/8/2K5/8/8 b - - 0 1")
    assert outcome(record) == (result, "flag", 0)


@pytest.mark.parametrize("move", ["e1h1", "0000", "E1G1", "O-O", "a7a8", "e1g1 ", "", "e1g1\x1b[2J"])
def test_only_exact_uci_is_legal(move):
    record = play(Scripted(move), Scripted(), fen="4k3/P7/8/8/8/8/8/4K2R w K - 0 1")
    assert outcome(record) == ("0-1", "illegal_move", 0)
    assert "\x1b" not in record.reason


@pytest.mark.parametrize(
    ("rules", "fen", "result"),
    [
        ("chessathon", "rnbqkbnr/ppppppp1/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 40", "1-0"),
        ("chessathon", "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPP1/RNBQKBNR w KQkq - 0 1", "0-1"),
        ("chessathon", None, "1/2-1/2"),
        ("chessathon-final", "rnbqkbnr/ppppppp1/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", "1/2-1/2"),
    ],
)
def test_the_ply_cap_counts_from_the_start_position(rules, fen, result):
    assert outcome(play(*shufflers(), rules, fen, ply_cap=3)) == (result, "ply_cap", 3)


def test_the_clock_is_read_before_the_move_and_the_increment_lands_after():
    white, black = shufflers(cost_s=1.25)
    record = play(white, black)
    assert [request.clock_ms for request in white.requests] == [120_000, 119_250, 118_500, 117_750]
    assert (record.moves[0].ms, record.moves[0].clock_ms) == (1250, 119_250)


def test_the_increment_does_not_save_a_late_move():
    assert outcome(play(*shufflers(cost_s=1.01), clock="1+5")) == ("0-1", "flag", 0)


def test_a_failed_move_is_substituted_by_a_capture_and_still_charged():
    white = Scripted(CRASH, SILENCE)
    record = play(white, Scripted("e8e7"), "agl", "4k3/8/8/3p4/4P3/8/8/4K3 w - - 0 1", ply_cap=3)
    assert [(move.substituted, move.ms) for move in record.moves] == [
        (True, 1000),
        (False, 0),
        (True, 30_000),
    ]
    assert (record.moves[0].uci, record.moves[2].clock_ms, white.recoveries) == ("e4d5", 151_000, 1)
    assert [failure.kind for failure in record.failures] == ["crash", "move_timeout"]


def test_a_flag_loses_even_where_moves_are_substituted():
    assert outcome(play(Scripted(SILENCE), Scripted(dead=True), "agl", clock="10+1")) == ("0-1", "flag", 0)


def test_four_failed_attempts_are_a_resignation():
    assert outcome(play(Scripted(*"abc", "e2e4"), Scripted(*"abcd"), "gcc")) == ("1-0", "resignation", 1)


def test_a_loss_is_void_when_the_opponent_is_dead_too():
    assert outcome(play(Scripted(CRASH), Scripted(dead=True))) == ("*", "both_failed", 0)


def test_failing_to_start_loses_unless_both_do():
    late = EntrantFault(Termination.INIT_TIMEOUT, "was not ready")
    assert outcome(play(Scripted(), Scripted(start=late), "agl")) == ("1-0", "init_timeout", 0)
    assert outcome(play(Scripted(start=CRASH), Scripted(start=late))) == ("*", "both_failed", 0)


def test_our_fault_cancels_even_after_the_opponent_failed_to_start():
    assert outcome(play(Scripted(start=CRASH), Scripted(start=PlatformFault("Broken.")))) == (
        "*",
        "cancelled",
        0,
    )


def test_a_thinking_time_is_charged_and_can_flag():
    record = play(*shufflers(), thinking_s=0.02, clock="0.05+0")
    assert outcome(record) == ("0-1", "flag", 4)
    assert {move.ms for move in record.moves} == {20}


@pytest.mark.parametrize(
    ("rules", "rated", "per_move", "whole"),
    [
        ("chessathon", False, "said", "all said"),
        ("chessathon", True, "", ""),
        ("chessathon-final", True, "", "all said"),
        ("agl-shiri", True, "said", "all said"),
    ],
)
def test_rated_games_keep_only_the_output_that_the_rules_allow(rules, rated, per_move, whole):
    record = play(Scripted("e2e4"), Scripted(CRASH), rules, rated=rated)
    assert (record.moves[0].output, record.seats["white"].output, record.failures[0].output) == (
        per_move,
        whole,
        whole,
    )


@settings(max_examples=25)
@given(st.sampled_from(["chess", "breakthrough"]), st.integers(0, 2**32), st.text(max_size=5))
def test_substituted_games_are_legal_and_repeat_with_their_seed(game, seed, junk):
    first, second = (
        play(Scripted(*[junk + "?"] * 30), Scripted(*[CRASH] * 30), "agl", game=game, seed=seed, ply_cap=60)
        for _ in range(2)
    )
    assert first.moves == second.moves
    position = get_game(game).start()
    for move in first.moves:
        assert move.substituted and position.is_legal(move.uci)
        position.push(move.uci)
