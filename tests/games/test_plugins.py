"""Games from files: the registry, what `games check` finds, and every game that ships."""

import random
import re
import sys
from pathlib import Path

import pyspiel
import pytest

from tests.support import tiltyard, write_files
from tiltyard.faults import InputError
from tiltyard.games import DrawRules, get_game, guard, open_game, openspiel, registry
from tiltyard.games.checking import check_game
from tiltyard.games.plugin import load_game

DOCS = (Path(__file__).parents[2] / "docs" / "games.md").read_text()
STONES = re.search(r"```python\n(.*?)```", DOCS, re.DOTALL)[1]
PLAY = "        self.seat = 1 - self.seat"
START = "        self.stones, self.seat = stones, 0"
VIEW = '        return f"{self.stones} stones"'


def stones(folder, old="", new="", name="stones.py"):
    assert old in STONES
    return str(write_files(folder, {name: STONES.replace(old, new, 1).encode()}) / name)


def line_of(path, text):
    return next(number for number, line in enumerate(Path(path).read_text().split("\n"), 1) if text in line)


def problems_of(path):
    try:
        return check_game(open_game(path), 20).problems
    except guard.GameFault as fault:
        return [str(fault)]


@pytest.mark.parametrize(
    "name", [*registry.game_names(), *(f"openspiel:{name}" for name in openspiel.names())]
)
def test_random_playouts_find_nothing_wrong(name):
    found = check_game(load_game(get_game(name).file), games=3, limit_s=0.1)
    assert (found.problems, found.warnings) == ([], []) and found.lengths


def test_openspiel_has_the_games_that_we_say():
    facts = [get_game(f"openspiel:{name}").facts for name in openspiel.names()]
    hidden = sum(each.hidden for each in facts)
    assert (len(facts), hidden, sum(each.secret for each in facts) - hidden) == (55, 18, 6)


@pytest.mark.parametrize(
    ("name", "theirs", "spell"),
    [("connect4", "connect_four", lambda text: str(int(text[1:]) + 1)), ("othello", "othello", str)],
)
def test_the_shipped_games_agree_with_openspiel(name, theirs, spell):
    dice = random.Random(1)
    for _ in range(200):
        position, state = get_game(name).start(), pyspiel.load_game(theirs).new_initial_state()
        while not state.is_terminal():
            actions = {spell(state.action_to_string(action)): action for action in state.legal_actions()}
            assert (sorted(position.legal_moves()), position.turn.seat) == (
                sorted(actions),
                state.current_player(),
            )
            position.push(move := dice.choice(sorted(actions)))
            state.apply_action(actions[move])
        assert (
            2 * position.ending(DrawRules()).result.points(next(iter(type(position.turn)))) - 1
            == state.returns()[0]
        )


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        (PLAY, f"{PLAY}\n        1 / (self.stones - 7)", "1 / (", "raised ZeroDivisionError"),
        (PLAY, f"{PLAY}\n        raise SystemExit", "raise Sys", "raised SystemExit"),
        (PLAY, f"{PLAY}\n        while True: pass", "while True", "hangs"),
        (PLAY, f"{PLAY}\n        __import__('time').sleep(900)", "sleep", "hangs"),
        ("class State:", "class State", "class State", "SyntaxError"),
        ("if count <= self.stones", "if count < self.stones", "def legal_moves", "offers no move"),
        ('f"take {count}"', "count", "def legal_moves", "must return strings"),
        ('f"take {count}"', 'f"take\\n{count}"', "def legal_moves", "one line"),
        ("return self.seat\n", "return 'w'\n", "def to_move", "must return 0 or 1"),
        ("return self.seat\n", "return [0, 1]\n", "def to_move", "simultaneous"),
        ("[self.seat, 1 - self.seat]", "1", "def scores", "a list of numbers"),
        ("[self.seat, 1 - self.seat]", "[1, 2, 3]", "def scores", "two seats"),
        (VIEW, "        return self.stones", "def view", "must return text"),
        (VIEW, '        return f"{seat}"', "def view", "declare HIDDEN"),
        (START, f"{START}\n        self.stones += seed % 2", "def __init__", "Declare CHANCE"),
        (
            PLAY,
            f"{PLAY}\n        self.seat = __import__('random').randrange(2)",
            "def play",
            "same seed and moves",
        ),
        ("int(move.split()[1])", "0", "def scores", "not over after 10,000"),
        (START, f"{START}\n        self.lock = __import__('threading').Lock()", "class State", "deepcopy"),
        (
            VIEW,
            f"{VIEW}\n    def picture(self, seat): return {{'grid': ['a'], 'board': '<b>'}}",
            "def picture",
            "board",
        ),
        ("TITLE =", "OPENINGS = [['take 4']]\nTITLE =", "OPENINGS", "illegal move"),
        ("TITLE =", "import scipy\nTITLE =", "import scipy", "have no scipy"),
        ("def view(", "def show(", "class State", "no method view"),
    ],
)
def test_each_mistake_is_named_with_its_line(tmp_path, monkeypatch, old, new, at, words):
    if words == "hangs":
        monkeypatch.setattr(guard, "CALL_LIMIT_S", 0.5)
    path = stones(tmp_path, old, new)
    (problem,) = problems_of(path)
    assert problem.startswith(f"{path}, line {line_of(path, at)}: ") and words in problem


def test_the_example_in_the_docs_passes_and_a_mistake_has_no_traceback(tmp_path):
    assert "Passed." in tiltyard("games", "check", stones(tmp_path)).stdout
    done = tiltyard("games", "check", stones(tmp_path, PLAY, "        oops"))
    assert (
        done.returncode == 1 and "NameError" in done.stdout and "Traceback" not in done.stdout + done.stderr
    )


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("conect4", "Did you mean connect4?"),
        ("connect4,rows=9", "Its options are: none"),
        ("openspiel:matrix_rps", "simultaneous moves"),
        ("openspiel:2048", "has 1 seat"),
        ("openspiel:kuhn_poker(players=3)", "has 3 seats"),
        ("openspiel:go(size=9)", "cannot load"),
        ("absent.py", "cannot be read"),
    ],
)
def test_a_game_that_cannot_be_had_says_why(reference, words):
    with pytest.raises(InputError, match=re.escape(words)):
        open_game(reference)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(InputError, match=r"\[openspiel\]"):
        get_game("openspiel:hex")


def test_three_seats_are_refused(tmp_path):
    with pytest.raises(InputError, match="it has 3 seats"):
        open_game(stones(tmp_path, "TITLE =", "SEATS = 'a', 'b', 'c'\nTITLE ="))


def test_a_key_outlives_an_edit_and_a_name_never_reads_a_path(tmp_path):
    before = open_game(stones(tmp_path) + ",stones=5")
    after = open_game(path := stones(tmp_path, "21):", "9):"))
    assert [get_game(game.key).start().fen() for game in (before, after)] == ["5 stones", "9 stones"]
    assert (before.name, open_game(stones(tmp_path, name="chess.py")).name) == ("stones,stones=5", "chess.py")
    with pytest.raises(InputError, match="There is no game"):
        get_game(path)


def test_a_package_brings_a_game_by_an_entry_point(tmp_path, monkeypatch):
    stones(tmp_path, name="pebbles_game.py")
    files = {
        "METADATA": "Name: pebbles\nVersion: 1\n",
        "entry_points.txt": "[tiltyard.games]\npebbles = pebbles_game\n",
    }
    write_files(tmp_path / "pebbles-1.dist-info", files)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert re.search(r"pebbles +Stones", tiltyard("games").stdout)
