"""Each language's starter, the line protocol, and the advice on the usual mistakes."""

import re
import shutil
from pathlib import Path

import pytest

from tests.programs.making import c_program, check, program
from tests.support import require, tiltyard, write_files
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.sandbox.toolchains.described import toolchains
from tiltyard.sandbox.toolchains.finding import find_on_host

DOCS = (Path(__file__).parents[2] / "docs" / "programs.md").read_text()
PERL = """$| = 1; print "ready\\n";
while (<STDIN>) { $move = $1 if /^move (.*)/; print "$move\\r\\n" if /^go$/; print STDERR $_; }"""


def starter(arena, language, old="", new=""):
    try:
        find_on_host(toolchains()[language])
    except PlatformFault:
        require(False, language)
    files = toolchains()[language].starter
    assert all(old in text for text in files.values())
    return program(arena, {name: text.replace(old, new, 1).encode() for name, text in files.items()})


@pytest.fixture
def perl(tmp_path, monkeypatch):
    require(shutil.which("perl"), "perl")
    text = re.search(r'```toml\n(title = "Perl".*?)```', DOCS, re.DOTALL)[1]
    monkeypatch.setenv("TILTYARD_TOOLCHAINS", str(write_files(tmp_path / "toolchains", {"perl.toml": text})))
    return tmp_path / "toolchains" / "perl.toml"


@pytest.mark.parametrize("language", ["c", "cpp", "rust", "go", "java", "javascript"])
def test_each_starter_passes_its_check_and_finishes_games_in_512_mb(arena, language):
    agent = starter(arena, language)
    assert check(arena, agent).passed
    for game in ("chess", "othello"):
        record = arena.play(agent, agent, game=game, rules="agl")
        assert record.failures == [] and record.result != "*", record.reason
        assert re.fullmatch(rf"{language}-[\d.]+", record.seats["white"].runtime)


def test_a_seventh_language_is_one_file_and_reads_the_protocol(arena, perl):
    agent = program(arena, {"main.pl": PERL})
    record = arena.play(agent, "random", game="connect4", clock="59+0.1", ply_cap=1)
    moves = [f"move {column}" for column in "1234567"]
    view = [*["view ......."] * 6, "view X to move"]
    assert record.seats["white"].output.splitlines() == [
        "seat 0",
        "time_left_ms 59000",
        "increment_ms 100",
        *view,
        *moves,
        "go",
    ]
    assert record.moves[0].uci == "7"
    assert "time_left" not in arena.play(agent, "random", rules="gcc", ply_cap=1).seats["white"].output


def test_a_missing_toolchain_is_our_fault(arena, perl):
    perl.write_text(perl.read_text().replace('"perl"', '"no-such-perl"'))
    record = arena.play(program(arena, {"main.pl": PERL}), "random")
    assert record.termination == "cancelled" and "sudo apt install perl" in record.reason


@pytest.mark.parametrize("home", [".nvm/versions/node/v20.1.0", "miniconda3/envs/course"])
def test_a_toolchain_is_found_where_people_install_it_and_only_that_is_shown(tmp_path, monkeypatch, home):
    node = write_files(tmp_path / home, {"bin/node": "#!/bin/sh\necho v20.1.0"}) / "bin" / "node"
    node.chmod(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("NVM_DIR", raising=False)
    found = find_on_host(toolchains()["javascript"])
    assert (found.version, found.programs, found.folders[0]) == ("20.1.0", (node,), tmp_path / home)


def test_input_closes_at_the_end_and_a_build_is_made_once(arena):
    agent = c_program(arena, setup='fputs(__TIME__ " ", stderr);')
    first, second = (arena.play(agent, "random", ply_cap=2, snapshot=True) for _ in range(2))
    assert first.seats["white"].output == second.seats["white"].output
    assert len(list(arena.store.root.glob(".builds/*/*/main"))) == 1
    assert any(record.seats["white"].output.endswith("the end") for record in (first, second))
    arena.store.remove(agent.code.digest)
    assert not list(arena.store.root.glob(".builds/*"))


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ({"greeting": ""}, "print `ready`"),
        ({"greeting": 'puts("ready");'}, "not flushed. Call `fflush(stdout)`"),
        ({"flush": ""}, "not flushed"),
        ({"setup": 'puts("loading");'}, "to standard error"),
        ({"each_move": 'puts("depth 1")'}, "to standard error"),
        ({"each_move": "*(volatile int *)8 = 1"}, "null pointer"),
        ({"each_move": "abort()"}, "It aborted"),
        ({"each_move": "return 0"}, "keep reading turns"),
        (
            {
                "top": "int f(int n) { volatile char a[99]; a[0] = n; return f(n + 1) + a[0]; }",
                "each_move": "exit(f(0))",
            },
            "stack overflowed",
        ),
        ({"each_move": "nonsense()"}, "Correct the first error"),
    ],
)
def test_each_usual_mistake_gets_its_own_advice(arena, mistake, advice):
    (problem,) = check(arena, c_program(arena, **mistake), init_limit_s=2, move_limit_s=2).problems
    assert advice in problem.fix


@pytest.mark.parametrize(
    ("language", "old", "new"),
    [
        ("java", "return turn.moves.get(", "chooseMove(turn); return turn.moves.get("),
        ("javascript", "return turn.moves[", "chooseMove(turn); return turn.moves["),
    ],
)
def test_other_languages_overflows_are_known_too(arena, language, old, new):
    (problem,) = check(arena, starter(arena, language, old, new)).problems
    assert "stack overflowed" in problem.fix


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"agent.toml": 'biuld = "make"'}, "Did you mean 'build'?"),
        ({"agent.toml": 'language = "russt"'}, "Did you mean 'rust'?"),
        ({"agent.toml": 'language = "go"'}, "has no .go file"),
        ({"agent.toml": "[options]\nHash = 1"}, 'Add protocol = "uci"'),
        ({"agent.toml": 'exclude = ["*a*a*a*a*a*b"]'}, "wildcards"),
        ({"main": b"\x7fELF"}, "native binary"),
    ],
)
def test_what_cannot_be_a_program_is_refused(arena, files, words):
    with pytest.raises(RefusedError, match=re.escape(words)):
        program(arena, {"main.c": ""} | files)


def test_agent_toml_chooses_the_files_and_a_python_agents_own_is_ignored(arena):
    files = {"agent.py": "", "main.c": "", "w/a.npz": "", "runs/b.npz": "", "runs/tool": b"\x7fELF"}
    agent = program(arena, files | {"agent.toml": 'include = ["*.py", "*.npz"]\nexclude = ["runs/"]'})
    assert sorted(path.name for path in agent.code.path.rglob("*.*")) == ["a.npz", "agent.py", "agent.toml"]
    own = program(arena, {"agent.py": "", "book.bin": "", "agent.toml": 'exclude = ["*.bin"]\ndepth = 3'})
    assert (agent.contract, own.contract) == ("zip", "zip") and (own.code.path / "book.bin").exists()
    assert "unknown key 'depth'" in own.warnings[0].text


def test_the_commands_take_a_program(tmp_path):
    def run(*words):
        done = tiltyard(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("init", "bot", "--language", "C")
    assert "published competition would refuse it" in run("check", "bot", "--set", "ply_cap=4")
    run("pack", "bot", "--no-play")
    run("match", "bot.zip", "house:random", "--game", "connect4", "--jsonl", "g.jsonl")
    assert "Now: bot played" in run("replay", "g.jsonl", "--ply", "2")
