import sys

import pytest

from tests.support import write_files
from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.resolve import resolve_agents
from tiltyard.intake.uci import uci_agent
from tiltyard.players.base import Seat
from tiltyard.referee.spec import GameSpec

ENGINE = """
    import sys
    for line in sys.stdin:
        word = line.split()[0]
        if word == "go" and sys.argv[1] == "die":
            break
        answers = {"uci": "uciok", "isready": "readyok", "go": sys.argv[1].replace("_", " ")}
        print(answers.get(word, ""), flush=True)
"""


def play(sandboxed, white, *overrides, fen=None, **options):
    agents, rules = resolve_agents([white, "house:random"], overrides=overrides)
    agents[0] = agents[0].model_copy(update={"options": agents[0].options | options})
    return sandboxed.play(GameSpec("chess", *(Seat(agent, rules) for agent in agents), rules, start_fen=fen))


def test_a_reference_gives_limits_and_options_in_any_case():
    agent = uci_agent("uci:stockfish, Depth=5, skill level=0, uci_showwdl=TRUE, name=Weak")
    assert (agent.name, agent.options["depth"]) == ("Weak", 5)
    assert agent.options["options"] == {"Skill Level": "0", "UCI_ShowWDL": "true"}


@pytest.mark.parametrize(
    ("reference", "error", "reason"),
    [
        ("uci:", InputError, "Name the engine"),
        ("uci:no-such-engine", InputError, "no program"),
        ("uci:stockfish,depth=0", InputError, "greater than or equal to 1"),
        ("uci:stockfish,depth", InputError, "KEY=VALUE"),
        ("uci:stockfish,treads=2", InputError, "Did you mean 'threads'"),
        ("uci:stockfish,skill=21", InputError, "at most 20"),
        ("uci:true", RefusedError, "did not start as a UCI engine"),
    ],
)
def test_a_bad_reference_is_explained(reference, error, reason):
    with pytest.raises(error, match=reason):
        uci_agent(reference)


@pytest.mark.parametrize("limit", [",depth=6", ",nodes=5000", ""])
def test_stockfish_finds_the_mate(sandboxed, limit):
    record = play(sandboxed, f"uci:stockfish{limit}", "clock=20+0", fen="7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    assert (record.termination, [move.uci for move in record.moves]) == ("checkmate", ["a1a8"])


@pytest.mark.parametrize(
    ("answer", "is_ours", "termination"),
    [
        ("die", False, "crash"),
        ("bestmove_e2e5", False, "illegal_move"),
        ("bestmove_0000", False, "illegal_move"),
        ("info", False, "flag"),
        ("die", True, "cancelled"),
    ],
)
def test_an_engines_failure_is_its_own_unless_we_chose_it(sandboxed, tmp_path, answer, is_ours, termination):
    reference = f"uci:{sys.executable} -S {write_files(tmp_path, {'e.py': ENGINE}) / 'e.py'} {answer}"
    clock = "clock=0.3+0" if termination == "flag" else "clock=60+0"
    assert play(sandboxed, reference, clock, is_ours=is_ours).termination == termination
