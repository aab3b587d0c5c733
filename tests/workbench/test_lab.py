"""Parameters, verdicts, tuning, rating, gauntlets and profiles, played for real."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support import eventually, tiltyard, write_files
from tests.workbench.commands import games_in, run, shuffler
from tiltyard import api
from tiltyard.intake.resolve import resolve_agents
from tiltyard.workbench.tuning.writing import write_parameters

pytestmark = pytest.mark.filterwarnings("ignore:Not enforced")
QUICK = ("--set", "ponder=false", "--set", "ply_cap=2")
# Each says a number, and the higher wins.
HIGHER = """
class State:
    def __init__(self, seed):
        self.said = []
    def to_move(self):
        return len(self.said) % 2
    def legal_moves(self):
        return [str(number) for number in range(101)]
    def play(self, move):
        self.said.append(int(move))
    def scores(self):
        return self.said if len(self.said) == 2 else None
    def view(self, seat):
        return str(self.said)
"""
SAYER = """
AIM = 5
IDLE = 0.5
SAID = 100 - abs(AIM - 70)
def choose_move(turn):
    return str(SAID)
"""


def as_json(*arguments):
    done = tiltyard(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def higher(here):
    write_files(here, {"higher.py": HIGHER, "bot/agent.py": SAYER})
    return "--game", "higher.py", "--set", "ponder=false"


def test_parameters_hold_before_anything_is_computed_and_in_a_replay(here):
    setup = "import lib\nA: int = 1\nB = A * 2\nNAME = 'x'\nON = False"
    write_files(shuffler(here / "a,b", setup, "print(B, lib.D, NAME, ON)"), {"lib.py": "C = 1\nD = C + 1"})
    before = (here / "a,b/agent.py").read_bytes()
    run("match", "a,b,A=4,lib.C=9,NAME=7,ON=true", "a,b", *QUICK, "--snapshot", "--jsonl", "g.jsonl")
    outputs = [move["output"] for move in games_in(here / "g.jsonl")[0]["moves"]]
    assert outputs == ["8 10 7 True\n", "2 2 x False\n"]
    assert "8 10 7 True" in run("replay", "g.jsonl", "--ply", 0)
    assert (here / "a,b/agent.py").read_bytes() == before
    resumed = run("match", "a,b,A=5", "a,b", *QUICK, "--snapshot", "--jsonl", "g.jsonl", "--resume", status=2)
    assert "the first agent changed" in resumed


@pytest.mark.slow
def test_a_program_gets_its_parameters_from_the_environment(here):
    source = '#include <stdio.h>\n#include <stdlib.h>\nint main() { fputs(getenv("DEPTH"), stderr); }'
    write_files(here, {"c/main.c": source})
    assert api.play_game("c,DEPTH=17", "house:random").failures[0].output.startswith("17")


@pytest.mark.slow
def test_a_revision_without_its_weights_stops_a_comparison_until_it_is_lent_them(here):
    shuffler(here, "open('net.bin')")
    write_files(here, {"net.bin": "", ".gitignore": "*.bin"})
    for arguments in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m1"]):
        subprocess.run(["git", *arguments], check=True, capture_output=True)
    arguments = ("compare", ".", "git:HEAD", *QUICK, "--openings", write_book(here), "--games", 4)
    said = run(*arguments, status=1)
    assert "@HEAD cannot start" in said and "names net.bin" in said and "Verdict" not in said
    result = as_json(*arguments, "--lend-ignored")
    assert (result["draws"], result["failures"], result["verdict"]) == (4, [0, 0], None)


def write_book(folder):
    (folder / ".git/book").write_text("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -")
    return ".git/book"


def test_failures_are_said_beside_the_verdict(here):
    shuffler(here / "sound")
    shuffler(here / "frail", each_move="assert fen.endswith(' 1')")
    result = api.compare("sound", "frail", elo1=200, openings=None, overrides={"ponder": False})
    assert (result.verdict, result.failures) == ("pass", (0, result.wins))
    assert f"frail failed in {result.wins} ({result.wins} crash)" in result.warning


@pytest.mark.slow
def test_a_tuning_survives_ctrl_c_finds_the_gain_and_writes_only_when_asked(here, higher):
    arguments = ("tune", "bot", *higher, "--vary", "AIM=0..100", "--games", "60", "--seed", "1")
    with subprocess.Popen(
        [sys.executable, "-m", "tiltyard", *arguments], stdout=subprocess.DEVNULL
    ) as tuning:
        eventually(
            lambda: (here / "tune.jsonl").exists() and (here / "tune.jsonl").read_text().count("\n") > 4
        )
        tuning.send_signal(signal.SIGINT)
    assert tuning.returncode == 130
    result = as_json(*arguments, "--resume")
    assert result["improved"] and 40 <= result["parameters"]["AIM"] <= 99
    assert [game["number"] for game in games_in(here / "tune.jsonl")] == list(range(1, 61))
    assert (here / "bot/agent.py").read_text() == SAYER
    assert "<svg" in (here / "tune.html").read_text()
    assert as_json(*arguments, "--resume", "--write") == result
    assert (here / "bot/agent.py").read_text() == SAYER.replace(
        "AIM = 5", f"AIM = {result['parameters']['AIM']}"
    )


def test_values_that_showed_no_gain_are_not_written(here, higher):
    said = run("tune", "bot", *higher, "--vary", "AIM=0..100", "--games", 8, "--seed", 1, "--write")
    assert "Nothing was written" in said
    options = {"game": "higher.py", "overrides": {"ponder": False}, "seed": 1}
    tuned = api.tune("bot", {"AIM": (0, 100)}, games=8, write=True, **options)
    assert tuned.parameters["AIM"] != 5 and not tuned.improved
    assert (here / "bot/agent.py").read_text() == SAYER


def test_a_constant_that_does_nothing_is_no_gain(higher):
    tuned = api.tune("bot", {"IDLE": (0, 1)}, games=8, game="higher.py", overrides={"ponder": False})
    assert (tuned.parameters, tuned.improved, tuned.elo) == ({"IDLE": 0.5}, False, None)
    for vary, message in (({"AIM": (3, 1)}, "less than HIGH"), ({"AIN": (1, 3)}, "Did you mean AIM")):
        with pytest.raises(api.InputError, match=message):
            api.tune("bot", vary, game="higher.py")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_writing_changes_only_the_number(here, encoding):
    text = "A = 1  # café\r\nB = 2\r\n"
    folder = write_files(here / "bot", {"agent.py": text.encode(encoding)})
    write_parameters(folder, resolve_agents([folder])[0][0], {"A": 30})
    assert (folder / "agent.py").read_bytes() == text.replace("1", "30").encode(encoding)


@pytest.mark.slow
def test_an_agent_below_the_scale_gets_only_a_bound(here):
    result = as_json("rate", "house:random", "--tc", "1+0.01", "--games", 8, "--concurrency", 1)
    assert (result["elo"], result["low"]) == (None, None)
    assert result["high"] >= 1320 and min(map(int, result["levels"])) < 1800
    assert "UCI_Elo of Stockfish" in result["scale"]
    assert as_json("rate", "house:random", "--tc", "1+0.01", "--games", 8, "--resume") == result


@pytest.mark.slow
def test_in_a_gauntlet_only_the_first_plays_everyone(here, higher):
    agents = ("bot,AIM=50", "bot", "bot,AIM=70")
    options = ("--format", "gauntlet", "--games", 3, "--pass-mark", "60%", "--out", "bot/out")
    (stage,) = as_json("tournament", *agents, *higher, *options)["stages"]
    assert [(line["points"], line["passed"]) for line in stage["standings"]] == [(3, False)]
    assert stage["gauntlet"]["opponents"]["bot"]["wins"] == 3
    games = games_in(here / "bot/out/games.jsonl")
    assert [agents[0] in (game["white"], game["black"]) for game in games] == [True] * 6
    assert "it needed 1 more point" in run("tournament", *agents, *higher, *options, "--resume")


def test_a_profile_names_the_planted_function_first(here):
    setup = """
        import json, time
        def planted():
            began = time.perf_counter()
            while time.perf_counter() < began + 0.05:
                json.dumps([number for number in range(50)])
        def think():
            planted()
    """
    shuffler(here / "bot", setup, "think()")
    (profile,) = as_json("match", "bot", "house:random", *QUICK, "--profile", "--snapshot")["profiles"]
    assert (profile["functions"][0]["name"], profile["moves"]) == ("planted", 2)
    assert {each["name"] for each in profile["functions"]} >= {"think", "get_move"}
    assert "planted (agent.py:" in (here / "profile.html").read_text()


def test_a_check_saves_its_games_and_knows_the_amended_rules(here):
    shuffler(here / "bot", "import threading")
    with (here / "bot/net.bin").open("wb") as file:
        file.truncate(51 * 2**20)
    result = as_json("check", "bot", *QUICK, "--jsonl", "g.jsonl", "--profile")
    frozen, amended = (warning["text"] for warning in result["warnings"])
    assert "frozen" in frozen and "chessathon-final, would refuse it: it has 51 MB" in amended
    assert result["profiles"][0]["games"] == len(games_in(here / "g.jsonl")) == 2
