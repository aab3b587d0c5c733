import contextlib
import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import write_files
from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.admit import admit, admit_data
from tiltyard.intake.resolve import resolve_agents
from tiltyard.intake.store import files_in
from tiltyard.rulesets import load_rules

RULES = load_rules("agl")
CODE = "def load(ctx): pass\ndef get_move(state: dict[str, int], fen, player): pass\n"


def config(**keys):
    return {"config_model.json": json.dumps(keys)}


@pytest.fixture
def take(store, tmp_path):
    def take(files, data=None, game="chess"):
        folder = write_files(tmp_path / "bot", {"bot.py": CODE} | files)
        return admit(folder, RULES, game, store, data=data and write_files(tmp_path / "data", data))

    return take


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        (
            config(entrypoint="bot.py", mine={"depth": 3}, files=["n/"]) | {"agent.py": "", "n/a": ""},
            ("bot.py",),
        ),
        (config(entrypoint=".\\src\\main.py") | {"src/main.py": CODE}, ("src/main.py",)),
        (config(entrypoint="absent.py", modules=["a.py", "bot"]) | {"a.py": ""}, ("a.py", "bot.py")),
        ({"chess_mcvs.py": CODE, "breakthrough_mcvs.py": CODE}, ("chess_mcvs.py",)),
        ({"lib/helper.py": ""}, ("bot.py",)),
        ({"agent.py": CODE}, ("agent.py",)),
    ],
)
def test_every_kind_of_champion_finds_its_entry_point(take, files, modules):
    agent = take(files)
    assert (agent.contract, agent.modules) == ("champion", modules)


def test_a_zip_agents_own_config_does_not_make_it_a_champion(take):
    assert take(config(layers=3) | {"agent.py": "def get_move(fen, ms, depth=3): pass"}).contract == "zip"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config_model.json": '{\n"entrypoint": "bot.py",\n}'}, "line 3: not valid JSON"),
        ({"config_model.json": "{\u201centrypoint\u201d: 1}"}, "straight quotes"),
        ({"config_model.json": "// mine\n{}"}, "no comments"),
        ({"config_model.json": ""}, "is empty"),
        ({"config_model.json": "[" * 100_000}, "nested too deeply"),
        ({"config_model.json": "[]"}, "one JSON object"),
        (config(entrypoint="my bot.py"), "no spaces"),
        (config(entrypoint="bot"), "must end in .py"),
        (config(entrypoint="Bot.py"), "is called bot.py"),
        (config(entrypoint="../bot/bot.py"), "leaves the folder"),
        (config(modules="bot.py"), "must be a list"),
        (config(entrypoint="bot.py", files=["net.pt"]), "net.pt, which is missing"),
        (config(entrypoint="bot.py", data_files=["book.bin"]), "--data"),
        (config() | {"other.py": CODE}, "does not name the code"),
    ],
)
def test_a_broken_config_says_what_is_wrong(take, files, cause):
    with pytest.raises(RefusedError, match=cause):
        take(files)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1255"])
def test_a_config_from_notepad_is_accepted_with_a_warning(take, encoding):
    text = '{"entrypoint": "bot.py",\r\n"name": "\u05e9\u05d9\u05e8\u05d9"}'
    agent = take({"config_model.json": text.encode(encoding)})
    assert json.loads((agent.code.path / "config_model.json").read_text("utf-8")) == json.loads(text)
    assert "config_model.json is saved as" in agent.warnings[0].text


def test_dotfiles_and_a_readme_are_no_data(take):
    assert take({}, data={".gitattributes": "", "README.md": ""}).data is None


def test_listed_data_must_exist(take, store):
    with pytest.raises(RefusedError, match=r"config_data\.json lists b\.bin, which is missing"):
        take({}, data={"config_data.json": '{"files": ["b.bin"]}'})
    with pytest.raises(RefusedError, match=r"lists c\.bin, which is missing"):
        take(config(data_files=["c.bin"]), data={"b.bin": ""})
    assert not store.digests()


def test_data_is_the_same_from_a_folder_a_zip_and_a_zip_of_the_folder(take, store, tmp_path):
    agent = take({}, data={"books/a.bin": "e4"})
    flat = shutil.make_archive(tmp_path / "flat", "zip", tmp_path / "data")
    wrapped = shutil.make_archive(tmp_path / "data", "zip", tmp_path, "data")
    assert list(files_in(agent.data.path)) == ["books/a.bin"]
    assert (
        admit_data(tmp_path / flat, RULES, store)
        == admit_data(tmp_path / wrapped, RULES, store)
        == agent.data
    )


def test_nothing_is_installed_for_a_champion(take):
    agent = take({"requirements.txt": "--anything"})
    assert not agent.requirements
    assert "ignored" in agent.warnings[0].text


JSON = st.recursive(st.none() | st.integers() | st.text() | st.just("bot.py"), st.lists, max_leaves=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.binary() | st.dictionaries(st.sampled_from(["entrypoint", "modules", "files", "data_files"]), JSON))
def test_any_config_is_refused_or_names_real_files(take, value):
    with contextlib.suppress(RefusedError):
        agent = take({"config_model.json": value if isinstance(value, bytes) else json.dumps(value)})
        assert set(agent.modules) == {"bot.py"}


@pytest.fixture
def resolve(store, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"champion/bot.py": CODE, "zip/agent.py": "", "data/a": "a"}))
    return lambda *references, **options: resolve_agents(references, store=store, **options)


@pytest.mark.parametrize(
    ("references", "name"),
    [
        (("house:random", "champion"), "agl"),
        (("zip", "champion"), "chessathon"),
        (("champion", "zip"), "agl"),
        (("House:Greedy", "house:shiri"), "chessathon"),
    ],
)
def test_the_first_agent_that_is_not_the_houses_picks_the_rules(resolve, references, name):
    _, rules = resolve(*references, overrides=["ply_cap=7"])
    assert (rules.name, rules.ply_cap) == (name, 7)
    assert resolve(*references, rules="gcc")[1].name == "gcc"


def test_data_goes_to_champions_only(resolve, tmp_path):
    agents, _ = resolve("zip", "champion", data=tmp_path / "data")
    assert [agent.data is not None for agent in agents] == [False, True]
    with pytest.raises(InputError, match="--data is for champions"):
        resolve("zip", "house:random", data=tmp_path / "data")


def test_a_matchs_own_records_do_not_change_the_agent(resolve, tmp_path):
    before = resolve("zip")
    (tmp_path / "zip" / "games.jsonl").write_text("{}")
    assert resolve("zip", exclude=[tmp_path / "zip" / "games.jsonl"]) == before


@pytest.mark.parametrize(("reference", "advice"), [("house:gredy", "'greedy'"), ("random", "house:random")])
def test_a_mistyped_reference_gets_a_suggestion(resolve, reference, advice):
    with pytest.raises(InputError, match=f"Did you mean {advice}"):
        resolve(reference)
