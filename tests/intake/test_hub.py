import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from huggingface_hub import close_session
from hypothesis import given
from hypothesis import strategies as st

from tests.hub_standin import PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tests.model_standin import model_files
from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.files import MB
from tiltyard.intake.hub.client import Hub, NotApproved, RepoMissing
from tiltyard.intake.hub.names import RepoRef, parse_repo
from tiltyard.intake.llm.fetching import inspect_model
from tiltyard.intake.store import files_in

BOT = RepoRef("ada/bot")
CODE = "0123456789abcdef0123456789abcdef"
FILES = {"bot.py": b"def load(ctx): pass\ndef get_move(s, f, p): pass\n", "net/w #1.bin": bytes(range(256))}


@pytest.fixture
def server():
    with StandInHub() as server:
        yield server


def client(server, token=False):
    return Hub(token, endpoint=server.url, back_off_s=(0, 0))


def fetch(hub, folder, max_bytes=MB, max_files=100):
    commit = hub.commit(BOT)
    hub.download(commit, hub.files(commit, max_files), folder, max_bytes=max_bytes)
    return {name: path.read_bytes() for name, path in files_in(folder).items() if name != ".gitattributes"}


@pytest.mark.parametrize(
    ("text", "revision"),
    [
        (" ada / bot\u00a0\n", None),
        ("hf:ada/bot", None),
        ("hf://ada/bot@v1.2", "v1.2"),
        ("HF:ada/bot@refs/pr/3", "refs/pr/3"),
        ("https://huggingface.co/ada/bot/", None),
        ("huggingface.co/ada/bot/settings?tab=access#top", None),
        ("https://hf.co/ada/bot.git", None),
        ("<https://huggingface.co/ada/bot/blob/main/bot.py>", None),
        ("https://huggingface.co/ada/bot/tree/dev", "dev"),
    ],
)
def test_a_repo_is_understood_however_it_is_pasted(text, revision):
    assert parse_repo(text) == RepoRef("ada/bot", "model", revision)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bot", "owner/repo"),
        ("a--b/c", '"--"'),
        ("ada/../x", "owner/repo"),
        ("https://example.org/ada/bot", "owner/repo"),
        ("https://huggingface.co/datasets/ada/bot", "of a dataset"),
        ("ada/bot@../x", "not a branch"),
    ],
)
def test_what_is_no_repo_id_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_repo(text)


@given(
    st.lists(st.sampled_from(["hf:", "hf.co/", "a", "B", "/", "@", ".", "-", "tree", "%2e", " "]) | st.text())
)
def test_a_parsed_id_is_one_that_parses_to_itself(parts):
    try:
        repo = parse_repo("".join(parts))
    except InputError:
        return
    assert parse_repo(repo.id).id == repo.id
    assert ".." not in f"{repo.id}{repo.revision}"


def test_another_letter_case_gives_the_hubs_own_spelling(server):
    repo = server.add("Ada/Bot", FILES)
    commit = client(server).commit(BOT)
    assert (commit.repo.id, commit.sha) == ("Ada/Bot", repo.sha)


def test_a_paged_list_is_read_to_its_end(server, tmp_path):
    files = {f"part{number}.txt": b"%d" % number for number in range(7)}
    server.add("ada/bot", files)
    server.page_size = 2
    assert fetch(client(server), tmp_path) == files


@pytest.mark.parametrize("mishap", [429, 500, "cut"])
@pytest.mark.parametrize("where", ["/api/models/ada/bot", "/resolve/"])
def test_a_passing_mishap_is_retried(server, tmp_path, where, mishap):
    server.add("ada/bot", FILES)
    server.on(where, mishap, times=2)
    assert fetch(client(server), tmp_path) == FILES
    assert not server.mishaps


@pytest.mark.parametrize("mishap", [429, 500, "cut", "garble"])
@pytest.mark.parametrize("name", ["bot.py", "1.bin"])
def test_a_lasting_mishap_is_our_fault(server, tmp_path, name, mishap):
    server.add("ada/bot", FILES)
    server.honours_ranges = False
    server.on(name, mishap, times=3)
    with pytest.raises(PlatformFault):
        fetch(client(server), tmp_path)


@pytest.mark.parametrize("mishap", [429, 500])
@pytest.mark.parametrize("where", ["/tree/", "cursor="])
def test_a_client_without_back_off_asks_for_a_list_only_once(server, where, mishap):
    server.add("ada/bot", FILES)
    server.page_size = 2
    server.on(where, mishap)
    hub = Hub(False, endpoint=server.url, back_off_s=())
    with pytest.raises(PlatformFault):
        hub.files(hub.commit(BOT), 100)


def test_a_page_that_fails_is_asked_for_again_alone(server):
    server.add("ada/bot", FILES)
    server.page_size = 2
    server.on("cursor=", 500, times=2)
    hub = client(server)
    assert len(hub.files(hub.commit(BOT), 100)) == 3
    assert ["cursor=" in path for _, path, _ in server.requests[1:]] == [False, True, True, True]


def test_a_list_that_never_ends_is_our_fault(server):
    server.add("ada/bot", FILES)
    server.page_size = 0
    hub = client(server)
    with pytest.raises(PlatformFault):
        hub.files(hub.commit(BOT), 2)


def test_the_time_limit_holds_after_the_library_has_made_a_new_client(server, monkeypatch):
    server.add("ada/bot", FILES)
    monkeypatch.setattr("tiltyard.intake.hub.client._TIMEOUT_S", 0.2)
    answer = threading.Event()
    server.on("/api/", lambda: answer.wait(5), times=3)
    monkeypatch.setattr("tiltyard.intake.hub.client.time", SimpleNamespace(sleep=lambda _: close_session()))
    with pytest.raises(PlatformFault, match="could not be reached"):
        client(server).commit(BOT)
    answer.set()


@pytest.mark.parametrize("mishap", ["lose", "garble"])
def test_a_listed_file_that_does_not_arrive_is_not_blamed_on_its_owner(server, mishap):
    server.add("ada/bot", model_files() | {"AGL_VERIFY.txt": CODE})
    hub = client(server)
    commit = hub.commit(BOT)
    for name, read in [
        ("/config.json", lambda: inspect_model(hub, commit)),
        ("/AGL_VERIFY.txt", lambda: hub.check_ownership(commit, CODE)),
    ]:
        server.on(name, mishap, times=5)
        with pytest.raises(PlatformFault):
            read()
        read()


def test_a_hub_that_is_down_is_our_fault():
    with StandInHub() as server:
        hub = client(server)
    with pytest.raises(PlatformFault, match="could not be reached"):
        hub.commit(BOT)


def test_a_wrong_token_is_our_fault_and_is_not_shown(server):
    server.add("ada/bot", FILES)
    with pytest.raises(PlatformFault, match="token") as caught:
        client(server, "hf_revoked").commit(BOT)
    assert "hf_revoked" not in str(caught.value)


def test_a_push_during_a_download_does_not_mix_commits(server, tmp_path):
    repo = server.add("ada/bot", FILES)
    server.on("bot.py", lambda: repo.push(dict.fromkeys(FILES, b"new")))
    assert fetch(client(server), tmp_path) == FILES
    assert len(repo.commits) == 2


def test_limits_are_checked_before_any_download(server, tmp_path):
    server.add("ada/bot", FILES)
    with pytest.raises(RefusedError, match="limit of 200 bytes"):
        fetch(client(server), tmp_path, max_bytes=200)
    with pytest.raises(RefusedError, match="more than 2 files"):
        fetch(client(server), tmp_path, max_files=2)
    assert not server.downloads()


def test_bytes_are_counted_when_the_hub_gives_no_sizes(server, tmp_path):
    server.add("ada/bot", FILES)
    server.hide_sizes = True
    with pytest.raises(RefusedError, match="limit of 200 bytes"):
        fetch(client(server), tmp_path, max_bytes=200)
    assert sum(path.stat().st_size for path in files_in(tmp_path).values()) <= 200


def test_a_listed_name_cannot_leave_the_folder(server, tmp_path):
    server.add("ada/bot", {"..\\escaped.txt": b"x"})
    with pytest.raises(RefusedError, match="leaves the folder"):
        fetch(client(server), tmp_path / "repo")
    assert not files_in(tmp_path)


def test_only_approval_opens_a_gated_repo(server, tmp_path):
    repo = server.add("ada/bot", FILES, gated="manual")
    hub = client(server, PLATFORM_TOKEN)
    commit = hub.commit(BOT)
    with pytest.raises(NotApproved):
        hub.check_access(commit)
    repo.approved.add(PLATFORM_ACCOUNT)
    hub.check_access(commit)
    assert fetch(hub, tmp_path) == FILES


def test_anonymous_means_anonymous_whatever_token_is_saved(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", PLATFORM_TOKEN)
    server.add("ada/bot", FILES)
    server.add("ada/secret", FILES, private=True)
    fetch(client(server), tmp_path)
    with pytest.raises(RepoMissing):
        client(server, "").commit(RepoRef("ada/secret"))
    assert {token for _, _, token in server.requests} == {None}


@pytest.mark.parametrize(
    "saved", [f"{CODE}\r\n".encode("utf-16"), f" {CODE} \n\n".encode("utf-8-sig"), CODE.upper().encode()]
)
def test_the_ownership_code_is_read_as_editors_save_it(server, saved):
    server.add("ada/bot", {"AGL_VERIFY.txt": saved})
    hub = client(server)
    hub.check_ownership(hub.commit(BOT), CODE)
    with pytest.raises(RefusedError, match="does not hold your code"):
        hub.check_ownership(hub.commit(BOT), CODE[::-1])


def test_references_use_the_saved_token_and_download_each_commit_once(server, tmp_path):
    server.tokens["hf_ada"] = "ada"
    first = server.add("ada/bot", FILES, private=True).sha
    server.repos["model", "ada/bot"].push({"notes.txt": b"newer"})
    server.add("ada/book", {"book.txt": b"e2e4"}, kind="dataset")
    script = f"""
from pathlib import Path
from tiltyard.cli.downloads import show_download
from tiltyard.intake.resolve import resolve_agents
references = ["hf:ada/bot", "hf:ADA/bot@{first}", "hf:ada/bot"]
agents, rules = resolve_agents(references, data=Path("hf:ada/book"), on_download=show_download)
print(rules.name, *((a.name[:8], (a.code.path / "notes.txt").exists(), bool(a.data)) for a in agents))
"""
    settings = {"HF_ENDPOINT": server.url, "HF_TOKEN": "hf_ada", "TILTYARD_CACHE": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
    )
    assert run.stdout == "agl ('ada/bot', True, True) ('ada/bot@', False, True) ('ada/bot', True, True)\n"
    assert "Fetching ada/bot" in run.stderr
    assert len(server.downloads()) == len(set(server.downloads()))


@pytest.mark.slow
def test_a_public_model_downloads_from_the_real_hub(tmp_path):
    hub = Hub(False)
    commit = hub.commit(parse_repo("https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2"))
    # The repo also holds the same weights in many other formats.
    wanted = {"config.json", "1_Pooling/config.json", "model.safetensors"}
    files = [file for file in hub.files(commit, 200) if file.name in wanted]
    hub.download(commit, files, tmp_path, max_bytes=200 * MB)
    assert set(files_in(tmp_path)) == wanted
    assert all(file.checksum for file in files)
    assert (tmp_path / "model.safetensors").stat().st_size > 50 * MB


@pytest.mark.parametrize("hide_sizes", [False, True])
def test_a_download_goes_on_from_each_drop_for_as_long_as_it_gets_further(server, tmp_path, hide_sizes):
    """As `http_get` in huggingface_hub's file_download.py does."""
    files = FILES | {"big.bin": bytes(range(256)) * 4}
    server.add("ada/bot", files)
    server.hide_sizes = hide_sizes
    server.on("big.bin", "cut", times=5)
    assert fetch(client(server), tmp_path) == files
    assert [start for name, start in server.starts if name == "big.bin"] == [0, 512, 768, 896, 960, 992]


def test_a_download_starts_again_if_its_range_is_ignored(server, tmp_path):
    server.add("ada/bot", FILES)
    server.honours_ranges = False
    server.on("1.bin", "cut")
    assert fetch(client(server), tmp_path) == FILES
