"""A folder that its author works in holds more than the agent."""

import re
import subprocess
import zipfile

import pytest

from tests.support import write_files
from tiltyard.faults import RefusedError
from tiltyard.files import MB
from tiltyard.intake.packing import missing_things, pack_folder
from tiltyard.intake.resolve import resolve_agents
from tiltyard.intake.store import files_in

AGENT = "import search\nNET = 'weights/net.npz'\ndef get_move(fen, ms): ...\n"
LIMITS = ["bundle_mb=1", "bundle_files=20"]
SHIPPED = [".gitignore", "agent.py", "search.py", "weights/net.npz"]


@pytest.fixture
def repo(tmp_path):
    files = {"agent.py": AGENT, "search.py": "", "weights/net.npz": bytes(1000), ".gitignore": ""}
    files |= {"runs/1/a.pt": bytes(MB), "runs/2/a.pt": bytes(MB), "engine": b"\x7fELF"}
    folder = write_files(tmp_path / "repo", files | {f"logs/{number}.txt": "" for number in range(50)})
    (folder / "data").symlink_to(tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return folder


@pytest.fixture
def take(store):
    return lambda folder: resolve_agents([folder], overrides=LIMITS, store=store)[0][0]


def ignore_all(repo, *more):
    (repo / ".gitignore").write_text("\n".join(["runs/", "logs/", "engine", "data", "weights/", *more]))


def test_what_git_ignores_ships_if_it_fits_and_is_named_if_not(repo, take):
    ignore_all(repo)
    agent = take(repo)
    assert list(files_in(agent.code.path)) == SHIPPED
    assert all(name in agent.warnings[0].text for name in ("runs/", "logs/", "engine", "data"))
    packed = pack_folder(repo, repo / "bot.zip", "chess", overrides=LIMITS)
    assert zipfile.ZipFile(repo / "bot.zip").namelist() == list(packed.sizes) == SHIPPED[1:]


def test_a_checkpoint_that_the_source_names_is_kept_from_a_folder_that_is_too_large(repo, take):
    ignore_all(repo)
    write_files(repo, {"runs/best/net.pt": "1", "search.py": "NET = Path('runs') / 'best' / 'net.pt'"})
    assert [name for name in files_in(take(repo).code.path) if "runs" in name] == ["runs/best/net.pt"]


def test_every_obstacle_is_named_at_once_with_the_file_that_clears_them(repo, take):
    write_files(repo, {"odd [1]*.so": b"\x7fELF", "agent.toml": 'exclude = ["old/"]', "old/a": b"\x7fELF"})
    with pytest.raises(RefusedError) as refusal:
        take(repo)
    said = str(refusal.value)
    assert all(cause in said for cause in ("leaves the folder", "native binary", "20 files", "limit of 1 MB"))
    (repo / "agent.toml").write_text(re.search(r"exclude = .*", said)[0])
    assert set(files_in(take(repo).code.path)) == {*SHIPPED, "agent.toml"}


def test_what_include_asks_for_is_never_dropped(repo, take):
    ignore_all(repo)
    (repo / "agent.toml").write_text('include = ["*.py", "runs/"]')
    with pytest.raises(RefusedError, match="larger than the limit"):
        take(repo)
    write_files(repo, {"agent.toml": 'include = ["*.py", ".net/"]', ".net/a": "", ".env": ""})
    packed = pack_folder(repo, repo / "bot.zip", "chess", overrides=LIMITS)
    assert list(packed.sizes) == list(files_in(take(repo).code.path))


def test_a_strangers_repository_runs_no_program_of_its_own(repo, take, tmp_path):
    ignore_all(repo)
    for arguments in (["add", "agent.py"], ["config", "core.fsmonitor", f"touch {tmp_path / 'ran'}"]):
        subprocess.run(["git", *arguments], cwd=repo, check=True)
    take(repo)
    assert not (tmp_path / "ran").exists()


def test_a_teammates_agent_is_warned_of_and_its_libraries_are_not_needed(tmp_path, take):
    files = {
        "agent.py": AGENT + "import lib.net, hidden\nBOOK = f'book_{1}.bin'\nimport yaml\n",
        "search.py": "",
        "lib/net.py": "import numba",
        "src/hidden.py": "",
        "book_1.bin": "",
        "weights/net.npz": "",
        "README.md": "",
        "ada/agent.py": "import search",
        "ada/search.py": "import torch",
        "train.py": "import onnxruntime",
    }
    folder = write_files(tmp_path / "bot", files)
    agent = take(folder)
    assert (agent.libraries, agent.imports) == (("numba",), ("numba", "yaml"))
    (warning,) = pack_folder(folder, tmp_path / "bot.zip", "chess").warnings
    assert "open ada/, train.py (" in warning.text
    for rules, is_advised in (("chessathon", True), ("chessathon-final", False)):
        problems = missing_things(agent, resolve_agents(["house:random"], rules=rules)[1])
        assert ("requirements.txt" in problems[0].fix) == is_advised
