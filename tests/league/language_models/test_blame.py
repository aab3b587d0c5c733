"""Who pays when a model cannot be served. Servers are real processes, and earlier scores are scripted."""

import shutil
from collections import namedtuple
from datetime import timedelta

import pytest

from tests.hub_standin import PLATFORM_ACCOUNT
from tests.league.language_models.contest import BASELINE, Contest, score_by_script
from tests.model_standin import model_files, server_toml
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.intake.llm.fetching import fetch_model
from tiltyard.league.events import arbitrating
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job
from tiltyard.league.language_models import handlers, organising
from tiltyard.league.language_models.checking import source_of
from tiltyard.league.language_models.models import Evaluator, Submission
from tiltyard.players.llm import server as llm_server

pytestmark = pytest.mark.usefixtures("worker")
BROKEN_SERVER = 'command = ["sh", "-c", "echo no accelerator; exit 1"]'
WEIGHT_BYTES = len(model_files()["model.safetensors"])


@pytest.fixture
def contest(hub, monkeypatch):
    """In its second round, which makes the cut."""
    monkeypatch.setattr(llm_server, "BACK_OFF_S", ())
    contest = Contest(
        hub,
        ("games = 4", "games = 2\nopponents = [{ depth = 1 }]"),
        ("ply_cap = 12", "ply_cap = 4"),
        (f'baseline = "{BASELINE}"', ""),
        ('qualify = "below-baseline"', ""),
    )
    contest.ada, contest.bob = contest.team("ada"), contest.team("bob")
    contest.go_to(days=28)
    return contest


def scored(contest, user, weight_bytes=WEIGHT_BYTES, **config):
    submission = contest.submit(user, **config)
    contest.work([Queue.CHORES])
    Job.objects.filter(queue=Queue.SERVING).delete()
    Submission.objects.filter(pk=submission.pk).update(weight_bytes=weight_bytes)
    score_by_script(Submission.objects.get(pk=submission.pk), contest.now)
    return Submission.objects.get(pk=submission.pk)


def status_of(submission):
    submission.refresh_from_db()
    return submission.status


def mail_to(user, mailoutbox):
    return "\n".join(each.body for each in mailoutbox if user.email in each.to)


def play_final(contest):
    contest.go_to(days=59)
    while contest.work([Queue.SERVING]):
        contest.advance(minutes=5)
    contest.work([Queue.CHORES])
    return [(each.progress, each.forfeit, each.result) for each in contest.event.fixtures.order_by("pk")]


def test_a_model_that_breaks_its_server_is_ruled_out_and_the_round_ends(contest, client, mailoutbox):
    scored(contest, contest.ada)
    broken = contest.submit(contest.bob, broken=True)
    contest.work()
    assert status_of(broken) == "ruled_out"
    entry = contest.event.audit.get(action="ruled out")
    assert not (entry.private or entry.by_person or broken.repo in entry.detail)
    assert "the weights do not fit" in mail_to(contest.bob, mailoutbox)
    assert broken.get_absolute_url() in mail_to(contest.organiser, mailoutbox)
    client.force_login(contest.bob)
    assert "ruled out" in client.get(broken.get_absolute_url()).text

    Submission.objects.update(ruled_at=contest.start + timedelta(days=59))
    contest.go_to(days=59, hours=11)
    assert "12 hours" in contest.event.waiting_for
    contest.go_to(days=59, hours=12)
    assert contest.event.phase == "provisional"
    with pytest.raises(RefusedError, match="the ruling stands"):
        organising.try_again(broken, contest.organiser, contest.now)


@pytest.mark.slow
@pytest.mark.parametrize("flaw", ["dies_on", "fails_on"])
def test_a_ruling_on_one_prompt_is_taken_back_by_trying_again(contest, settings, flaw):
    scored(contest, contest.ada)
    broken = contest.submit(contest.bob, **{flaw: " b KQkq"})
    contest.work()
    assert status_of(broken) == "ruled_out"
    (settings.DATA_DIR / "server.toml").write_text(server_toml() + '\nenv = { MENDED = "1" }')
    Evaluator.objects.all().delete()
    organising.try_again(broken, contest.organiser, contest.now)
    contest.work()
    assert (status_of(broken), broken.version.status) == ("scored", "passed")


@pytest.mark.parametrize(
    ("doubt", "said"),
    [
        ("server", "fails with a model that was scored before"),
        ("control", "fails with a model that was scored before"),
        ("type", "no other model of this type"),
        ("size", "no other model of this type"),
        ("disk", "disk is nearly full"),
        ("unsupported", "does not take this kind of model"),
        ("memory", "memory_mb, is 128 MB"),
    ],
)
def test_nobody_is_blamed_for_what_may_be_ours(contest, settings, monkeypatch, doubt, said):
    control = {"type": {"model_type": "qwen3"}, "size": {"weight_bytes": WEIGHT_BYTES // 2}}
    control["control"] = {"broken": 69}
    scored(contest, contest.ada, **control.get(doubt, {}))
    server = BROKEN_SERVER if doubt == "server" else server_toml(memory_mb=128)
    (settings.DATA_DIR / "server.toml").write_text(server)
    if doubt == "disk":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(WEIGHT_BYTES))
    flaw = {"unsupported": {"broken": 69}, "memory": {"takes_mb": 400}}.get(doubt, {"broken": True})
    submission = contest.submit(contest.bob, **flaw)
    contest.work([Queue.CHORES])
    with pytest.raises(PlatformFault, match=f"cannot be told: .*{said}") as raised:
        handlers.play(submission.pk)
    assert "ada" not in str(raised.value)
    assert status_of(submission) == "checking"


def test_what_is_held_up_is_tried_once_more_and_then_stops_only_a_cut(hub, mailoutbox):
    contest = Contest(hub, (f'baseline = "{BASELINE}"', ""), ('qualify = "below-baseline"', ""))
    ada = contest.team("ada")
    hub.on("/api/", 500, times=100)

    def hold_up(closes):
        submission = contest.submit(ada)
        for expected in ("held", "checking", "held"):
            contest.work() if expected == "held" else contest.go_to(days=closes)
            assert status_of(submission) == expected
        contest.go_to(days=closes)
        return submission

    first = hold_up(closes=28)
    assert contest.stage(0).finished_at
    assert "goes on without its score" in mailoutbox[-1].body
    second = hold_up(closes=59)
    assert not contest.stage(1).finished_at
    assert "Round 2 cannot end" in mailoutbox[-1].body
    assert "held up" in contest.event.waiting_for
    for each in (first, second):
        organising.set_aside(each, contest.organiser, "Given up.", contest.now)
    contest.go_to(days=59)
    assert contest.stage(1).finished_at


@pytest.mark.parametrize("how", ["deleted", "rewritten", "gated"])
def test_a_finalist_whose_repo_is_gone_forfeits_on_the_last_try(contest, hub, mailoutbox, client, how):
    scored(contest, contest.ada)
    gone = scored(contest, contest.bob)
    repo = hub.repos["model", gone.repo]
    repo.private, repo.gated = how == "deleted", how == "gated" and "manual"
    if how == "rewritten":
        repo.commits.clear()
    assert play_final(contest) == [("done", True, "1-0"), ("done", True, "0-1")]
    assert contest.event.phase == "provisional"
    assert contest.event.competition.games.count() == 2 * contest.event.plan.attempts
    assert contest.log().count("forfeited") == 2
    assert gone.repo in mail_to(contest.bob, mailoutbox)
    assert "forfeits" not in mail_to(contest.ada, mailoutbox)
    fixture = contest.event.fixtures.first()
    for page in (f"/competitions/gcc/fixtures/{fixture.pk}/", "/competitions/gcc/log/"):
        text = client.get(page).text
        assert "can no longer be read" in text and gone.repo not in text
    assert gone.repo not in client.get(fixture.game.get_absolute_url()).text


@pytest.mark.slow
def test_a_forfeit_is_replayed_and_a_copy_plays_whatever_the_hub_says(contest, hub):
    scored(contest, contest.ada)
    gone = scored(contest, contest.bob)
    repo = hub.repos["model", gone.repo]
    repo.private = True
    play_final(contest)
    repo.private = False
    fetch_model(*source_of(gone))
    repo.private = True
    arbitrating.replay(contest.event, contest.organiser, contest.event.fixtures.first(), "Back.", contest.now)
    assert play_final(contest)[0] == ("done", False, "1/2-1/2")


@pytest.mark.parametrize("trouble", ["outage", "every repo is missing", "our token changed"])
def test_a_hub_that_fails_us_costs_no_finalist_a_point(contest, hub, mailoutbox, trouble):
    scored(contest, contest.ada)
    theirs = scored(contest, contest.bob)
    if trouble == "our token changed":
        Submission.objects.filter(pk=theirs.pk).update(gated=True)
        repo = hub.repos["model", theirs.repo]
        repo.gated, repo.approved = "manual", {f"not-{PLATFORM_ACCOUNT}"}
    elif trouble == "outage":
        hub.on("/", 500, times=500)
    else:
        hub.repos.clear()
    assert play_final(contest) == [("postponed", False, "*")] * 2
    assert ("cannot be told" in mail_to(contest.organiser, mailoutbox)) == (trouble != "outage")


@pytest.mark.slow
@pytest.mark.parametrize("flaw", [{"broken": True}, {"dies_on": " KQkq"}])
def test_a_finalist_that_breaks_its_server_forfeits(contest, settings, flaw):
    (settings.DATA_DIR / "server.toml").write_text(server_toml(models_at_once=2))
    scored(contest, contest.ada)
    scored(contest, contest.bob, **flaw)
    assert play_final(contest) == [("done", True, "1-0"), ("done", True, "0-1")]
    assert contest.event.competition.games.count() == 2


@pytest.mark.slow
def test_a_broken_server_costs_no_finalist_a_point(contest, settings):
    scored(contest, contest.ada), scored(contest, contest.bob)
    (settings.DATA_DIR / "server.toml").write_text(BROKEN_SERVER)
    assert play_final(contest) == [("postponed", False, "*")] * 2
