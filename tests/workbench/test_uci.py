import sys
from contextlib import suppress

import chess
import chess.engine
from hypothesis import given
from hypothesis import strategies as st

from tests.playing import SHUFFLE
from tests.workbench.commands import MATE_IN_ONE, run, shuffler
from tiltyard.faults import InputError
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import Seat
from tiltyard.rulesets import load_rules
from tiltyard.workbench.uci_session import parse_go, parse_position

SEATS = [Seat(house_agent("random"), load_rules(name)) for name in ("chessathon", "agl", "gcc")]


def test_python_chess_plays_two_games_and_each_gets_a_fresh_agent(here):
    shuffler(here / "bot", "asked = []", "asked.append(time_left_ms); print(asked)")
    command = [sys.executable, "-m", "tiltyard", "uci", "bot", "--snapshot", "--set", "ponder=false"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as engine:
        assert engine.id["name"] == "bot"
        for game in (1, 2):
            board = chess.Board()
            for _ in range(3):
                limit = chess.engine.Limit(white_clock=50, black_clock=70)
                played = engine.play(board, limit, game=game, info=chess.engine.INFO_ALL)
                board.push(played.move)
            assert [move.uci() for move in board.move_stack] == SHUFFLE[:3]
            assert played.info["string"] == "[50000, 70000, 50000]"
        engine.quit()
        assert engine.returncode.result() == 0


def test_bad_commands_failures_and_output_never_break_the_protocol(here):
    shuffler(here / "bot", each_move="print('bestmove a1a1\\u2028bestmove a2a2'); assert time_left_ms != 777")
    commands = [
        "\ufeffuci", "nonsense", "position startpos moves e2e5", "go", "position startpos", "go movetime 777",
        "junk position startpos moves g1f3", "go infinite", "uci", "stop",
    ]  # fmt: skip
    lines = run("uci", "bot", input="\r\n".join(commands)).splitlines()
    answers = [line for line in lines if line.startswith(("bestmove", "uciok"))]
    assert answers == ["uciok", "bestmove 0000", "bestmove 0000", "uciok", "bestmove g8f6"]
    assert "info string The agent raised AssertionError." in lines
    assert any("'e2e5' is not a legal move" in line for line in lines)


WORDS = ["startpos", "fen", "moves", "e2e4", "wtime", "btime", "winc", "movetime", *MATE_IN_ONE.split()]
words = st.lists(st.sampled_from(WORDS) | st.integers().map(str) | st.text(max_size=4))


@given(st.just(["startpos"]) | words, words, st.sampled_from(SEATS))
def test_any_words_give_a_request_with_time_to_think_or_a_refusal(position, go, seat):
    with suppress(InputError):
        request = parse_go(go, parse_position(position), seat)
        assert 0 < request.limit_s < 10**8
        assert request.clock_ms is None or request.clock_ms > 0
