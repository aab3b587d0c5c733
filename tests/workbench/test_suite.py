"""`tiltyard suite`, and its reading of EPD."""

import json
import random

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import tiltyard, write_files
from tests.workbench.commands import run
from tiltyard.faults import InputError
from tiltyard.games import get_game
from tiltyard.workbench.suite.epd import read_suite

CHESS = get_game("chess")
CASTLE = "4k3/1P6/8/8/8/8/8/R3K2R w KQ -"
MATE = "7k/8/6K1/8/8/8/8/R7 w - -"


def read(folder, content, game=CHESS):
    return read_suite(write_files(folder, {"s.epd": content}) / "s.epd", game)


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_it_reads_what_python_chess_writes(tmp_path_factory, seed):
    chance, board = random.Random(seed), chess.Board()
    for _ in range(chance.randrange(80)):
        board.push(chance.choice(list(board.legal_moves)))
        if board.is_game_over():
            board.pop()
    moves = list(board.legal_moves)
    best, avoid = (chance.sample(moves, min(len(moves), chance.randint(least, 3))) for least in (1, 0))
    line = board.epd({"c0": "bm e4; or not", "bm": best, "am": avoid, "id": "a; b", "hmvc": 3})
    ((puzzle,), _) = read(tmp_path_factory.mktemp("epd"), line)
    assert (puzzle.id, puzzle.fen) == ("a; b", chess.Board.from_epd(line)[0].fen())
    assert (set(puzzle.best), set(puzzle.avoid)) == ({m.uci() for m in best}, {m.uci() for m in avoid})


@pytest.mark.parametrize(
    "written",
    [
        f'{CASTLE} bm O-O b8=Q+; id "one";',
        f"{CASTLE} 0 1 ; bm 0-0, b8Q + ; id one\0\n",
        f'{CASTLE}\tid "one" BM e1g1 b7-b8=Q!',
        f"# A title\r\n\r\n{CASTLE} bm 1.o-o b7b8q id “one”\r\n".encode("utf-16"),
        f'"{CASTLE.replace("KQ", "KQk")} bm O-O b8=Q; id ""one"";"',
    ],
)
def test_a_line_is_read_as_people_write_it(tmp_path, written):
    ((puzzle,), _) = read(tmp_path, written)
    assert (puzzle.id, puzzle.fen, puzzle.best) == ("one", f"{CASTLE} 0 1", ("e1g1", "b7b8q"))


def test_bad_lines_are_named_together_and_other_games_are_read(tmp_path):
    with pytest.raises(InputError, match=r"(?s)line 1: bm Nf3 is not one legal.*line 3: 'Part two' does not"):
        read(tmp_path, f"{MATE} bm Nf3;\n{MATE} bm Ra8;\nPart two\n")
    game = get_game("breakthrough")
    puzzles, unscored = read(tmp_path, f"{game.start_fen}\n{game.start_fen} am a2-b3;", game)
    assert (puzzles[0].avoid, unscored) == (("a2b3",), [1])


@pytest.mark.slow
def test_it_scores_shows_misses_compares_and_resumes(here):
    source = """
        MOVE = "a1a8"
        asked = []
        def get_move(fen, time_left_ms):
            asked.append(fen)
            assert len(asked) == 1 and " w " in fen
            return MOVE
    """
    suite = f'{MATE} bm Ra8#; id "<mate>";\n{CASTLE} am Ra8+; id "avoid";\n{MATE.replace("w", "b")} bm Kg8;\n'
    write_files(here, {"bot/agent.py": source, "s.epd": suite})
    done = tiltyard("suite", "bot", "s.epd", "--json")
    result = json.loads(done.stdout)
    assert (result["solved"], result["total"]) == (1, 3)
    assert "avoid: White played Ra8+. Avoid: Ra8+." in done.stderr
    assert "1  R  .  .  .  K  .  .  R" in done.stderr
    assert "raised AssertionError" in result["positions"][2]["fault"]

    (here / "before.json").write_text(done.stdout)
    said = run("suite", "bot,MOVE=a1a2", "s.epd", "--against", "before.json")
    assert "Newly solved: avoid. Newly missed: <mate>." in said
    assert "&lt;mate&gt;" in (here / "suite.html").read_text()

    lines = (here / "suite.jsonl").read_text().splitlines()
    (here / "suite.jsonl").write_text(f"{lines[0]}\n{lines[1][:50]}")
    said = run("suite", "bot,MOVE=a1a2", "s.epd", "--resume")
    assert "Resuming after 1 position" in said and "Solved 1 of 3" in said
    assert "cannot be resumed" in run("suite", "bot", "s.epd", "--resume", status=2)
