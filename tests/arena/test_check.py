import pytest

from tests.players.test_champion_contract import champion
from tests.support import tiltyard, write_files
from tiltyard.arena.check import check_agent
from tiltyard.rulesets import load_rules

FIRST_MOVE = """import chess
def get_move(fen, time_left_ms):
    return next(iter(chess.Board(fen).legal_moves)).uci()
"""


def check(arena, agent, rules="chessathon"):
    return check_agent(arena.supervisor, agent, load_rules(rules).changed(ply_cap=10), "chess")


def test_a_zip_agent_meets_the_house_with_both_colours(arena):
    source = FIRST_MOVE.replace("    return", "    print(fen.split()[1], end='')\n    return")
    report = check(arena, arena.agent(source + "try: import scipy\nexcept ImportError: pass"))
    assert report.passed and report.log == "wwwwwbbbbb"
    assert [(m.name, m.limit) for m in report.measures] == [
        ("Start-up", 60),
        ("Peak memory", 2048),
        ("Slowest move", None),
        ("Clock used", 120),
    ]
    assert [warning.text for warning in report.warnings] == [
        "The source imports scipy, which the runtime does not have."
    ]


@pytest.mark.parametrize("rules", ["chessathon", "agl"])
def test_an_agent_that_fails_only_as_black_fails(arena, rules):
    report = check(
        arena, arena.agent(FIRST_MOVE.replace("    return", "    assert ' w ' in fen\n    return")), rules
    )
    (problem,) = report.problems
    assert (
        problem.text.startswith("Black raised AssertionError. It was at ply 1") and "Traceback" in report.log
    )


def test_a_champion_needs_a_legal_move_in_each_position(arena):
    report = check(
        arena, champion(arena, "def load(ctx): pass\ndef get_move(*arguments): return 'd2d4'"), "agl"
    )
    assert [problem.text for problem in report.problems] == [
        "The agent played the illegal move 'd2d4' in 8/8/8/3k4/8/3K4/8/7R w - - 0 1"
    ]


def test_the_command_fails_with_the_traceback_and_a_fix(tmp_path):
    done = tiltyard(
        "check", write_files(tmp_path, {"agent.py": "print('\\x1b[2Jhi')\nopen('log', 'w')\n" + FIRST_MOVE})
    )
    assert done.returncode == 1 and "\x1b" not in done.stdout
    assert "Read-only file system" in done.stdout and "Only /tmp is writable" in done.stdout


def test_doctor_names_each_limit_and_the_capacity():
    done = tiltyard("doctor")
    assert done.returncode == 0
    assert all(
        word in done.stdout for word in ("memory", "network", "system calls", "Games at once", "chessathon")
    )


def test_a_broken_sandbox_is_a_platform_fault(tmp_path, monkeypatch):
    write_files(tmp_path, {"bwrap": "not a program"})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for command in (["doctor"], ["match", "house:random", "house:random"]):
        done = tiltyard(*command)
        assert done.returncode == 3 and "The sandbox did not start" in done.stderr + done.stdout


def test_a_champion_that_breaks_in_a_later_game_fails(arena):
    source = """
        import chess
        def load(ctx): return {}
        def get_move(state, fen, player):
            assert state.setdefault("colour", player) == player
            return next(iter(chess.Board(fen).legal_moves)).uci()
    """
    (problem,) = check(arena, champion(arena, source), "agl").problems
    assert "breaks in a later game" in problem.text and "game after game" in problem.fix
    assert len(arena.supervisor.pool) == 0


def test_a_champion_that_the_published_check_accepts_is_only_warned_of_a_bad_move(arena):
    source = "def load(ctx): pass\ndef get_move(state, fen, player): return 'h1h2' if '7R' in fen else 'd2d4'"
    report = check(arena, champion(arena, source), "agl")
    assert report.passed and "illegal move 'd2d4'" in report.warnings[0].text
