"""Beginners' mistakes: the advice that each gets, and the change that the advice asks for."""

from dataclasses import dataclass, field

import pytest

from tests.support import write_files
from tiltyard.arena.check import check_agent
from tiltyard.games import get_game
from tiltyard.intake.admit import admit
from tiltyard.rulesets import load_rules

SOUND = {
    "zip": """import chess
from pathlib import Path
import random, time
START
def get_move(fen, time_left_ms):
    EACH
    move = list(chess.Board(fen).legal_moves)[0]
    return move.uci()
""",
    "champion": """import chess
import random, time
START
def load(ctx):
    LOAD
    return {"depth": 1}
def get_move(state, fen, player):
    EACH
    move = list(chess.Board(fen).legal_moves)[0]
    return move.uci()
""",
}
FILES = {"book.txt": "e4", "helper.py": ""}
BOTH, ZIP, CHAMPION = ("zip", "champion"), ("zip",), ("champion",)


@dataclass
class Mistake:
    name: str
    contracts: tuple
    # A part of the sound source, what the beginner wrote there, and what the advice has them write.
    where: str
    wrong: str
    advice: str
    right: str | None = None
    rules: dict = field(default_factory=dict)
    data: dict | None = None


MISTAKES = [
    Mistake("one argument", ZIP, "(fen, time_left_ms)", "(fen)", "get_move(fen, time_left_ms)"),
    Mistake(
        "a champion's arguments", ZIP, "(fen, time_left_ms)", "(s, fen, p)", "get_move(fen, time_left_ms)"
    ),
    Mistake(
        "a zip agent's arguments",
        CHAMPION,
        "(state, fen, player)",
        "(fen, ms)",
        "get_move(state, fen, player)",
    ),
    Mistake("load without ctx", CHAMPION, "load(ctx)", "load()", "def load(ctx):"),
    Mistake("no load", CHAMPION, "def load", "def setup", "def load(ctx):"),
    Mistake("another name", BOTH, "def get_move", "def getMove", "def get_move("),
    Mistake("async", ZIP, "def get_move", "async def get_move", "no `async`"),
    Mistake("a Move", BOTH, "move.uci()", "move", "Return `move.uci()`"),
    Mistake("SAN", BOTH, "move.uci()", "chess.Board(fen).san(move)", "That is SAN"),
    Mistake("upper case", ZIP, "move.uci()", "move.uci().upper()", "lower case"),
    Mistake("one fixed move", CHAMPION, "move.uci()", "'e2e4'", "Choose among the legal moves"),
    Mistake("print for return", BOTH, "return move.uci()", "print(move.uci())", "end in a `return`"),
    Mistake("a FEN for a board", ZIP, "chess.Board(fen)", "fen", "`chess.Board(fen)`"),
    Mistake(
        "no list", CHAMPION, "list(chess.Board(fen).legal_moves)", "chess.Board(fen).legal_moves", "`list("
    ),
    Mistake("no import", BOTH, "import chess", "", "Import or define chess before line"),
    Mistake(
        "no colon", ZIP, "START", "if True\n    pass", "syntax at line 4 of agent.py", "if True:\n    pass"
    ),
    Mistake("pandas", CHAMPION, "START", "import pandas", "Drop the import", ""),
    Mistake("a relative import", BOTH, "START", "from . import helper", "no dot", "import helper"),
    Mistake(
        "a path from home",
        ZIP,
        "START",
        "open('C:/bot/book.txt')",
        "Path(__file__).parent / 'name'",
        "open(Path(__file__).parent / 'book.txt')",
    ),
    Mistake(
        "a path from home",
        CHAMPION,
        "LOAD",
        "open('/home/me/book.txt')",
        "ctx.model_dir / 'name'",
        "open(ctx.model_dir / 'book.txt')",
    ),
    Mistake(
        "data by a bare name",
        CHAMPION,
        "LOAD",
        "open('data/table.txt')",
        "ctx.data_dir / 'name'",
        "open(ctx.data_dir / 'table.txt')",
        data={"table.txt": "1"},
    ),
    Mistake(
        "data that is not there",
        CHAMPION,
        "LOAD",
        "open(ctx.data_dir / 'book.txt')",
        "there is no data",
        "open(ctx.model_dir / 'book.txt')",
    ),
    Mistake("ctx as a dict", CHAMPION, "LOAD", "ctx['model_dir']", "`ctx.model_dir`", "ctx.model_dir"),
    Mistake(
        "a path as a string",
        CHAMPION,
        "LOAD",
        "ctx.model_dir + '/book.txt'",
        "Join with a slash",
        "ctx.model_dir / 'book.txt'",
    ),
    Mistake(
        "load returns nothing",
        CHAMPION,
        'return {"depth": 1}\ndef get_move(state, fen, player):',
        'pass\ndef get_move(state, fen, player):\n    state["depth"]',
        "end load with a `return`",
        'return {"depth": 1}\ndef get_move(state, fen, player):\n    state["depth"]',
    ),
    Mistake(
        "a log file", BOTH, "START", "open('log', 'w')", "Only /tmp is writable", "open('/tmp/log', 'w')"
    ),
    Mistake("input", ZIP, "EACH", "fen = input()", "Do not call input()", "pass"),
    Mistake(
        "exit",
        CHAMPION,
        "START",
        "raise SystemExit",
        "__main__",
        "if __name__ == '__main__': raise SystemExit",
    ),
    Mistake("a plain bug", BOTH, "EACH", "1 / 0", "Look at line", "1 / 1"),
    Mistake(
        "a slow move",
        CHAMPION,
        "EACH",
        "time.sleep(60)",
        "A move may take 2 s",
        "time.sleep(0.01)",
        {"move_limit_s": 2},
    ),
    Mistake(
        "a slow move",
        ZIP,
        "EACH",
        "time.sleep(60)",
        "2 s for the whole game",
        "time.sleep(time_left_ms / 30_000)",
        {"clock": "2+0.1"},
    ),
    Mistake("a slow start", ZIP, "START", "time.sleep(60)", "ready within 4 s", "", {"init_limit_s": 4}),
    Mistake("a huge table", CHAMPION, "LOAD", "b'x' * 2**30", "It may use 512 MB", "b'x' * 2**20"),
]


def check(arena, folder, contract, mistake, written):
    source = SOUND[contract].replace(mistake.where, written)
    for unused in ("START", "LOAD", "EACH"):
        source = source.replace(unused, "pass")
    config = {"config_model.json": '{"entrypoint": "agent.py"}'} if contract == "champion" else {}
    rules = load_rules("chessathon" if contract == "zip" else "agl").changed(ply_cap=2, **mistake.rules)
    code = write_files(folder / "code", FILES | config | {"agent.py": source})
    data = mistake.data and write_files(folder / "data", mistake.data)
    agent = admit(code, rules, get_game("chess"), arena.store, data=data)
    return check_agent(arena.supervisor, agent, rules, "chess")


@pytest.mark.parametrize(
    ("contract", "mistake"),
    [pytest.param(each, m, id=f"{each}: {m.name}") for m in MISTAKES for each in m.contracts],
)
@pytest.mark.slow
def test_the_advice_fits_the_mistake_and_following_it_passes(arena, tmp_path, contract, mistake):
    report = check(arena, tmp_path / "wrong", contract, mistake, mistake.wrong)
    (problem,) = report.problems
    assert mistake.advice in problem.fix, report.log
    assert ("Only /tmp" in problem.fix) == (mistake.name == "a log file")
    assert not any("requirements.txt" in each.fix for each in [problem, *report.warnings])

    right = mistake.where if mistake.right is None else mistake.right
    assert check(arena, tmp_path / "right", contract, mistake, right).problems == []


def test_a_zip_agent_is_sent_to_requirements_only_where_they_are_installed(arena, tmp_path):
    for allowed in (True, False):
        mistake = Mistake("pandas", ZIP, "START", "import pandas", "", rules={"requirements": allowed})
        report = check(arena, tmp_path / str(allowed), "zip", mistake, mistake.wrong)
        assert ["requirements.txt" in each.fix for each in report.problems + report.warnings] == [allowed] * 2
