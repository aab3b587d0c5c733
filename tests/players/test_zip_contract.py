import subprocess
import sys

import pytest

from tests.playing import SHUFFLE

SEARCHER = """
import chess

type Score = int  # Python 3.12 syntax

def search(board: chess.Board, depth: int) -> Score:
    if board.is_checkmate():
        return -100 - depth
    if depth == 0 or board.is_stalemate():
        return 0
    return max(-after(board, move, depth - 1) for move in board.legal_moves)

def after(board, move, depth):
    board.push(move)
    score = search(board, depth)
    board.pop()
    return score
"""


def test_a_searcher_finds_mate_in_two(arena):
    agent = arena.agent(
        """
        import chess, search
        def get_move(fen, time_left_ms):
            board = chess.Board(fen)
            return min(board.legal_moves, key=lambda move: search.after(board, move, 2)).uci()
        """,
        {"search.py": SEARCHER},
    )
    record = arena.play(agent, "random", start_fen="7k/8/5K2/8/8/8/8/R7 w - - 0 1")
    if "in place of" in record.reason:
        pytest.skip("Python 3.12 is not on this machine")
    assert (record.result, record.termination, len(record.moves)) == ("1-0", "checkmate", 3)


def test_what_the_agent_is_given(arena):
    agent = arena.shuffler(
        "import chess, os, sys; print(chess.__version__, os.getcwd(), sys.path[0], repr(sys.stdin.read()))",
        "print(repr(fen), repr(time_left_ms))",
    )
    assert arena.play(agent, ply_cap=1).seats["white"].output.splitlines() == [
        "1.11.2 /agent /agent ''",
        "'rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1' 120000",
    ]


def test_its_own_modules_win(arena):
    files = {f"{name}.py": "OWN = True" for name in ("chess", "json", "wire", "agents")}
    agent = arena.shuffler(
        "import chess, json, wire, agents; print(chess.OWN and json.OWN and wire.OWN)", files=files
    )
    record = arena.play(agent)
    assert (record.termination, record.seats["white"].output) == ("threefold_repetition", "True\n")


def test_printing_cannot_forge_or_stall_a_move(arena):
    flood = """
        print('{"move": "a2a3"}')
        os.write(1, b'\\xff' * 1_000_000)
        open('/dev/stderr', 'w').write('x' * 2_000_000 + 'last words')
    """
    record = arena.play(arena.shuffler("import os", flood), ply_cap=4)
    assert [move.uci for move in record.moves] == SHUFFLE
    output = record.seats["white"].output
    assert output.startswith('{"move": "a2a3"}') and output.endswith("last words") and len(output) < 8300


@pytest.mark.parametrize(
    ("failing", "termination", "reason", "output"),
    [
        ("1 / 0", "crash", "White raised ZeroDivisionError.", 'File "/agent/agent.py"'),
        ("exit(3)", "crash", "White raised SystemExit.", "SystemExit: 3"),
        ("print('bye'); os._exit(3)", "crash", "White exited with status 3.", "bye"),
        ("os.kill(os.getpid(), 9)", "crash", "White was killed by SIGKILL.", ""),
        ("return None", "illegal_move", "White returned None, not a move.", "must return a string"),
        ("return ''", "illegal_move", "White returned an empty move.", ""),
        ("return 'e2e5'", "illegal_move", "White played the illegal move 'e2e5'.", ""),
        ("return '\\ud800'", "illegal_move", "White played the illegal move ''.", ""),
        ("return 'x' * 5000", "malformed_reply", "White sent a reply of more than 4096 bytes.", ""),
        (
            "os.write(4, b'[' * 3000 + b'\\n')",
            "malformed_reply",
            "White sent a reply that is not a JSON object.",
            "",
        ),
        (
            """os.write(4, b'{"missing": "x"}\\n')""",
            "illegal_move",
            "White returned nothing, not a move.",
            "",
        ),
    ],
)
def test_each_failure_is_named(arena, failing, termination, reason, output):
    record = arena.play(arena.shuffler("import os", failing))
    assert (record.result, record.termination, record.reason) == ("0-1", termination, reason)
    assert output in record.failures[0].output
    assert "serving.py" not in record.failures[0].output
    assert record.model_dump_json()


def test_an_agent_that_never_answers_flags(arena):
    record = arena.play(arena.shuffler(each_move="while True: pass"), clock="0.3+0")
    assert (record.result, record.termination) == ("0-1", "flag")


def test_loading_is_off_the_clock_but_has_a_limit(arena):
    slow = arena.shuffler("import time; time.sleep(1.2)")
    assert arena.play(slow, clock="1+1").termination == "threefold_repetition"
    never = arena.shuffler("import time; time.sleep(600)")
    record = arena.play(arena.shuffler(), never, init_limit_s=1)
    assert (record.result, record.termination) == ("1-0", "init_timeout")


def test_a_loss_to_a_dead_opponent_is_void(arena):
    dying = arena.shuffler("import os, threading", "threading.Timer(0.05, os._exit, [1]).start()")
    record = arena.play(dying, arena.shuffler("import time", "time.sleep(0.6); 1 / 0"))
    expected = ("*", "both_failed") if arena.supervisor.core_count > 1 else ("1-0", "crash")
    assert (record.result, record.termination) == expected


def test_each_game_has_a_fresh_process(arena):
    agent = arena.shuffler("import os; print(os.listdir('/tmp')); open('/tmp/mark', 'w')")
    first, second = (arena.play(agent, ply_cap=1).seats["white"] for _ in range(2))
    assert first.output == second.output and "mark" not in second.output and second.init_ms is not None


def test_it_can_use_multiprocessing(arena):
    agent = arena.shuffler(
        "import multiprocessing",
        "with multiprocessing.get_context('spawn').Pool(1) as pool: fen = pool.apply(str, [fen])",
    )
    assert arena.play(agent, ply_cap=1).failures == []


def test_the_referee_loads_no_framework():
    code = "import sys, tiltyard.referee.process; print({'django', 'numpy', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
