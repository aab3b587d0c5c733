"""Saving repos, proving ownership, and approved commits."""

from datetime import timedelta

import pytest

from tests.hub_standin import PLATFORM_ACCOUNT, PLATFORM_TOKEN
from tests.league.events.running import play_lobby_games
from tests.league.factories import make_version
from tests.league.hub.people import BOOK, MODEL, Owner, do_chores, on_disk
from tiltyard.faults import PlatformFault
from tiltyard.intake.resolve import house_agent
from tiltyard.league.entries.bundles import local_store
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.hub import pins
from tiltyard.league.hub.models import Link
from tiltyard.league.play.ratings import qualifying_games
from tiltyard.players.base import Seat
from tiltyard.referee.spec import GameSpec

GATED = {"gated": "manual", "approved": {PLATFORM_ACCOUNT}}


@pytest.fixture
def ada(hub):
    return Owner(hub)


def next_step(owner):
    return owner.page().partition('aria-current="step"')[0].rpartition('id="step-')[2].partition('"')[0]


def test_each_unfit_repo_gets_its_own_message_and_nothing_is_saved(hub, ada, settings, configure):
    (settings.DATA_DIR / "small.toml").write_text('extends = "agl"\nbundle_mb = 1')
    configure(league_rules="small.toml")
    hub.add("ada/bot", MODEL, **GATED)
    hub.add("ada/open", MODEL)
    hub.add("ada/shut", MODEL, gated="manual")
    hub.add("ada/empty", {"README.md": ""}, **GATED)
    hub.add("ada/big", MODEL | {"net.bin": bytes(1 << 20)}, **GATED)
    hub.add(f"{PLATFORM_ACCOUNT}/own", MODEL, private=True)
    hub.add("ada/gated-book", BOOK, kind="dataset", **GATED)
    hub.add("ada/private-book", BOOK, kind="dataset", private=True)
    for model, data, message in [
        ("ada/absent", "", "no model repo ada/absent"),
        (f"{PLATFORM_ACCOUNT}/own", "", "is private. In its settings"),
        ("ada/open", "", "anyone can copy your code"),
        ("ada/shut", "", f"has not approved {PLATFORM_ACCOUNT}"),
        ("ada/empty", "", "ada/empty is empty"),
        ("ada/big", "", "larger than the limit of 1 MB"),
        ("ada/bot@dev", "", "reads the main branch"),
        ("<script>", "", "is not a repo id"),
        ("ada/bot", "ada/gated-book", "A data repo must be public"),
        ("ada/bot", "ada/private-book", "no dataset repo ada/private-book"),
    ]:
        assert message in ada.connect(model, data)
    assert not Link.objects.exists()
    assert not hub.downloads()


def test_a_pasted_address_is_saved_as_the_hubs_own_id(hub, ada):
    hub.add("Ada/Bot", MODEL, **GATED | {"gated": "auto"})
    hub.add("Ada/Book", BOOK, kind="dataset")
    page = ada.connect(" https://huggingface.co/ada/bot/tree/main ", "hf.co/datasets/ADA/book")
    assert (ada.link.model_repo, ada.link.data_repo) == ("Ada/Bot", "Ada/Book")
    assert "its gate protects nothing" in page


def test_without_a_platform_account_the_tab_says_so_and_uploads_play(ada, configure):
    configure(hub={"token": ""})
    assert "does not read Hugging Face repos" in ada.make_repos().connect()
    assert not Link.objects.exists()
    make_version(ada.user)
    assert ada.why_not_play is None


def test_nothing_is_fetched_or_played_until_both_repos_hold_the_code(hub, ada):
    assert next_step(ada) == "repos"
    ada.make_repos(BOOK).connect()
    proof = {"AGL_VERIFY.txt": ada.data.commits[ada.data.sha]["AGL_VERIFY.txt"]}
    assert len(proof["AGL_VERIFY.txt"]) == 32
    for content, message in [(None, "ada/book has no AGL_VERIFY.txt"), ("0" * 32, "does not hold your code")]:
        ada.data.push({"AGL_VERIFY.txt": content})
        assert ada.recheck() is None
        assert message in ada.page()
        assert (next_step(ada), "not verified" in ada.why_not_play) == ("prove", True)
    assert all(path.endswith("AGL_VERIFY.txt") for path in hub.downloads())
    ada.data.push(proof)
    assert ada.recheck().origin["data_sha"] == ada.data.sha
    assert (next_step(ada), ada.why_not_play) == ("diagnose", None)


def test_another_users_repo_cannot_be_taken(hub, ada):
    ada.set_up()
    eve = Owner(hub, "eve")
    eve.connect("ada/bot")
    assert eve.recheck() is None
    assert not eve.entry.versions.exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"config_model.json": "{,}"}, "ada/bot: config_model.json, line 1: not valid JSON"),
        ({"config_model.json": None, "agent.py": "def get_move(fen, ms): pass"}, "only champions are taken"),
    ],
)
def test_a_broken_config_sends_its_owner_back_to_the_champion(ada, files, message):
    ada.make_repos(files=files).connect()
    ada.recheck()
    assert message in ada.page()
    assert next_step(ada) == "champion"
    assert not list(local_store().root.iterdir())


@pytest.mark.parametrize(("repo", "games_left"), [("model", 0), ("data", 1)])
def test_a_new_commit_bars_tournaments_until_it_is_approved(ada, repo, games_left):
    approved = ada.set_up(BOOK).entry.current
    play_lobby_games(approved, 1)
    getattr(ada, repo).push({"README.md": "new"})
    assert pins.current_commits(ada.entry) == pins.Commits(ada.model.sha, ada.data.sha)
    assert f"Your {repo} repo has a commit that is not approved" in pins.tournament_bar(ada.entry)
    assert (ada.entry.current, ada.why_not_play) == (approved, None)
    assert ada.recheck() != approved
    assert pins.approved_commits(ada.entry) == pins.Commits(ada.model.sha, ada.data.sha)
    assert (pins.tournament_bar(ada.entry), qualifying_games(ada.entry)) == (None, games_left)


def test_a_recheck_that_finds_nothing_new_changes_nothing(ada):
    approved = ada.set_up(BOOK).entry.current
    play_lobby_games(approved, 1)
    ada.connect("ADA/bot", "ada/book")
    assert (ada.why_not_play, ada.recheck(), qualifying_games(ada.entry)) == (None, approved, 1)


def test_another_repo_needs_its_own_proof_and_resets_the_count(ada):
    play_lobby_games(ada.set_up().entry.current, 1)
    ada.make_repos(name="other").connect()
    assert "not verified" in ada.why_not_play
    ada.recheck()
    assert (ada.why_not_play, qualifying_games(ada.entry)) == (None, 0)


def test_a_commit_that_fails_its_check_is_not_approved(ada):
    approved = ada.set_up().entry.current
    ada.model.push({"bot.py": "raise SystemExit"})
    assert ada.recheck(Version.Status.FAILED) == approved
    assert "not approved" in pins.tournament_bar(ada.entry)


def test_a_push_during_the_download_leaves_the_pinned_commit_whole(hub, ada):
    ada.make_repos().connect()
    pinned = ada.model.sha
    hub.on("bot.py", lambda: ada.model.push({"config_model.json": "broken", "bot.py": "new"}))
    version = ada.recheck()
    assert version.origin["model_sha"] == pinned != ada.model.sha
    assert "def load" in (load_agent(version).code.path / "bot.py").read_text()


@pytest.mark.parametrize(("where", "mishap"), [("/api/", 429), ("/api/", 500), ("bot.py", "cut")])
def test_a_hub_in_trouble_is_retried_and_costs_the_entrant_nothing(hub, ada, where, mishap, caplog):
    approved = ada.set_up().entry.current
    ada.model.push({"README.md": "new"})
    hub.honours_ranges = False
    hub.on(where, mishap, times=2)
    assert ada.recheck() == approved
    assert "Platform problem" in ada.page()
    assert (ada.why_not_play, ada.entry.versions.count()) == (None, 1)
    assert [path.name for path in local_store().root.iterdir()] == [approved.code_digest]
    do_chores(after=timedelta(minutes=1))
    assert (ada.link.problem, ada.entry.versions.count()) == ("", 2)
    assert caplog.text
    assert PLATFORM_TOKEN not in caplog.text + ada.page()


def test_a_hub_that_stays_down_leaves_the_champion_verified(hub, ada):
    ada.set_up()
    hub.on("/", 500, times=100)
    with pytest.raises(PlatformFault):
        pins.current_commits(ada.entry)
    ada.recheck()
    do_chores(after=timedelta(days=1))
    assert (ada.link.is_busy, ada.why_not_play, pins.tournament_bar(ada.entry)) == (False, None, None)
    assert "Try again later" in ada.page()


def test_a_revoked_token_is_not_held_against_the_entrant(hub, ada):
    ada.set_up()
    hub.tokens.clear()
    ada.recheck()
    assert "Platform problem" in ada.page()
    assert (ada.why_not_play, pins.tournament_bar(ada.entry)) == (None, None)


def test_repos_saved_during_an_outage_are_checked_afterwards(hub, ada):
    hub.add("ada/open", MODEL)
    hub.on("/api/", 500)
    ada.connect("ada/open")
    do_chores()
    assert "anyone can copy your code" in ada.page()


def test_the_token_goes_only_to_model_repos(hub, ada):
    ada.set_up(BOOK)
    assert {token for _, path, token in hub.requests if "ada/book" in path} == {None}
    assert {token for _, path, token in hub.requests if "ada/bot" in path} == {PLATFORM_TOKEN}


def test_disconnecting_takes_the_champion_and_its_files_away(ada):
    version = ada.set_up(BOOK).entry.current
    ada.page(action="disconnect")
    do_chores()
    assert (ada.entry.current, Link.objects.exists()) == (None, False)
    assert on_disk(version.code_digest) == on_disk(version.data_digest) == []


def test_an_approved_commit_plays_at_once_though_the_last_one_is_warm(ada, _site_supervisor):
    def opening_move(move):
        ada.model.push({"bot.py": f"def load(ctx): pass\ndef get_move(state, fen, player): return {move!r}"})
        rules = ada.entry.rule_set().changed(ply_cap=1)
        seats = (Seat(agent, rules) for agent in (load_agent(ada.recheck()), house_agent("random")))
        return _site_supervisor.play(GameSpec("chess", *seats, rules)).moves[0].uci

    ada.make_repos().connect()
    assert opening_move("e2e4") == "e2e4"
    assert len(_site_supervisor.pool) > 0
    assert opening_move("d2d4") == "d2d4"
