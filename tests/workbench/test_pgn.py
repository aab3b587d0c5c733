import io

import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbench.games import record_of, records
from tiltyard.records.pgn import to_pgn
from tiltyard.records.pgn_reading import parse_pgn
from tiltyard.reports.review_findings import positions_of

# Made-up games, laid out as each program exports them.
LICHESS = """[Event "Rated blitz game"]
[White "one"]
[Black "two"]
[Result "0-1"]
[Variant "Standard"]
[TimeControl "180+2"]
[Termination "Time forfeit"]

1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... e5 { [%eval 0.2] [%clk 0:03:00] } \
2. Qh5?! { (0.2 → -0.4) Inaccuracy. Nf3 was best. } \
{ [%eval -0.4] [%clk 0:02:55] } (2. Nf3 Nc6 (2... d6) 3. Bb5) \
2... Nc6 { [%clk 0:03:01] } { Black wins on time. } 0-1


"""
CHESS_COM = """[Event "Live Chess"]
[White "one"]
[Black "two"]
[Result "1-0"]
[TimeControl "600"]
[Termination "one won by resignation"]

1. e4 {[%clk 0:09:58.4][%timestamp 16]} 1... e5 {[%clk 0:09:57]} 2. Qh5 $6 {[%clk
0:09:50.1]} 2... Nc6 {[%clk 0:09:56.9]} 1-0
"""
CUTECHESS = """[Event "?"]
[White "one"]
[Black "two"]
[Result "0-1"]
[Termination "illegal move"]
[TimeControl "10+0.1"]

1. e4 {book} e5 {book} 2. Qh5 {+0.31/12 1.2s} Nc6
{-M5/3 0.050s, White makes an illegal move: e1e8} 0-1
"""


def parse(text):
    problems = []
    return list(parse_pgn(text, "games.pgn", problems.append)), problems


@pytest.mark.parametrize(
    ("text", "times", "clocks", "termination"),
    [
        (LICHESS, [0, 0, 7000, 1000], [180_000, 180_000, 175_000, 181_000], "flag"),
        (CHESS_COM, [1600, 3000, 8300, 100], [598_400, 597_000, 590_100, 596_900], "resignation"),
        (CUTECHESS, [0, 0, 1200, 50], [None, None, 8900, 10_050], "illegal_move"),
    ],
    ids=["lichess", "chess.com", "cutechess"],
)
def test_exports_are_read_whole(text, times, clocks, termination):
    (first, second), problems = parse(text + text)
    assert not problems
    assert first == second.model_copy(update={"number": 1})
    assert [move.uci for move in first.moves] == ["e2e4", "e7e5", "d1h5", "b8c6"]
    assert [move.ms for move in first.moves] == times
    assert [move.clock_ms for move in first.moves] == clocks
    assert first.termination == termination
    assert [failure.colour for failure in first.failures] == (
        [] if termination == "resignation" else ["white"]
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (("Qh5", "Qh6"), "line 17: game 2 (one vs two): ply 3, 'Qh6', is not a legal move"),
        (("0:09:56.9]} 1-0", ""), "game 2 (one vs two): ply 5, '{[%clk"),
        (('TimeControl "600"', 'Variant "Atomic"'), "game 2 (one vs two): the variant 'atomic'"),
        (('TimeControl "600"', 'FEN "8/8 w"'), "game 2 (one vs two): Not a chess FEN"),
    ],
)
def test_a_bad_game_is_named_and_the_others_go_on(damage, message):
    games, [problem] = parse(CHESS_COM + CHESS_COM.replace(*damage) + LICHESS)
    assert [game.number for game in games] == [1, 3]
    assert message in problem


def test_titles_between_games_are_not_games():
    games, problems = parse(f"Round 1 (Friday).\n\n{CHESS_COM}\nRound 2, in the hall\n{LICHESS}")
    assert ([game.number for game in games], problems) == ([1, 2], [])


def test_the_board_says_how_a_game_ended():
    [mate, repetition], _ = parse("1. f3 e5 2. g4 ♕h4# 0-1 1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 ½-½")
    assert (mate.termination, repetition.termination) == ("checkmate", "threefold_repetition")


def test_python_chess_reads_our_clocks():
    record = record_of(moves=[{"uci": "e2e4", "ms": 1234.4, "clock_ms": 3_725_050, "output": "secret"}])
    move = chess.pgn.read_game(io.StringIO(to_pgn(record))).next()
    assert (move.clock(), move.emt()) == (3725.05, 1.234)
    assert "secret" not in to_pgn(record)


@given(records())
def test_what_we_write_reads_back_whatever_the_names(record):
    text = to_pgn(record) * 2
    games, problems = parse(text)
    assert (len(games), problems) == (2, [])
    assert (games[1].moves, games[1].start_fen, games[1].result) == (
        record.moves,
        record.start_fen,
        record.result,
    )
    if record.game == "chess":
        theirs = chess.pgn.read_game(io.StringIO(text))
        assert not theirs.errors
        assert [move.uci() for move in theirs.mainline_moves()] == [move.uci for move in record.moves]
        assert theirs.headers["Result"] == record.result


@given(st.data())
def test_damaged_pgn_gives_legal_games_or_problems(data):
    text = LICHESS + CHESS_COM + CUTECHESS
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start]
        + data.draw(st.text(max_size=5) | st.text('{}()[]"%;*\n:9'))
        + text[start + data.draw(st.integers(0, 30)) :]
    )
    games, problems = parse(damaged)
    assert games or problems
    assert all(len(positions_of(game)) == len(game.moves) + 1 for game in games)
