"""An account that has used every feature is deleted, and nothing of it is left anywhere."""

import io
import json
import re
import zipfile
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import (
    PASSWORD,
    make_game,
    make_user,
    make_version,
    record_for,
    zip_upload,
)
from tests.league.hub.conftest import hub  # noqa: F401
from tests.league.hub.people import Owner, do_chores
from tests.league.language_models.contest import Contest, score_by_script
from tiltyard.games import Colour, Result
from tiltyard.league.accounts import invitations
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.personal_data import delete_account, export_account
from tiltyard.league.api.tokens import create_token
from tiltyard.league.community import forum
from tiltyard.league.community.models import Category
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.events import arbitrating, judging, organising, registration, roles, submissions
from tiltyard.league.events.models import Flag
from tiltyard.league.jobs.models import Job
from tiltyard.league.language_models import organising as model_organising
from tiltyard.league.lobby.challenges import Terms, cancel_challenge, create_challenge
from tiltyard.league.operations import tables
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import record_fault, record_result
from tiltyard.records.game import Failure, SeatRecord

pytestmark = pytest.mark.django_db
# In each of the account's names, its address, its source, its output and its writing, and in nobody else's.
MARK = "zelda"
SEASON = f"[entry]\nteam_size = 3\n{SWISS}"
SOURCE = {"agent.py": f"{MARK}_heuristic = 1".encode()}


def play(game, loud=Colour.WHITE):
    """One side prints the mark wherever an agent can print."""
    record = record_for(game)
    moves = [
        move.model_copy(update={"output": f"{MARK} thinks"})
        if (ply % 2 == 0) == (loud is Colour.WHITE)
        else move
        for ply, move in enumerate(record.moves)
    ]
    failure = Failure(
        colour=loud, kind="crash", ply=0, fen=record.start_fen, reason="It crashed.", output=f"{MARK} fell"
    )
    seats = {loud: SeatRecord(contract="zip", rules=game.rules.rule_set, output=f"{MARK} loaded")}
    changes = {"moves": moves, "failures": [failure], "seats": seats}
    record_result(game.pk, game.attempt, record.model_copy(update=changes))


def use_the_league(owner, rival, organiser):
    user, now = owner.user, timezone.now()
    own, theirs = owner.set_up({"book.txt": MARK}).entry.current, make_version(rival)
    make_version(user, "breakthrough", source=f"{MARK}_heuristic = 2")
    play(make_game(own, theirs))
    record_fault(make_game(own, theirs).pk, 1, f"{own.entry.name} could not be started.")
    make_game(own, theirs, kind=Game.Kind.PRACTICE, created_by=user)
    cancel_challenge(user, create_challenge(rival, Terms(), own.entry))
    create_challenge(user, Terms(), theirs.entry)
    owner.client.post("/agents/breakthrough/upload/", {"file": zip_upload(SOURCE, f"{MARK}.zip")})
    owner.page("diagnostics", run="")
    create_token(user, f"{MARK}'s laptop")
    invitations.invite(organiser, now, lasts=timedelta(days=1), note=f"For {user.email}")
    topic = forum.start_topic(
        user, Category.objects.create(name="Talk", slug="talk"), f"Ask {MARK}", f"I am {MARK}", now
    )
    forum.report(user, forum.reply(rival, topic, "Hello.", now))
    forum.report(rival, forum.reply(user, topic, f"Thanks, from {MARK}", now))
    return topic


def use_competitions(user, rival, organiser):
    alone = Run(organiser, SEASON, "alone")
    alone.join(user, team_name=f"First {MARK}s")
    registration.leave(alone.event, user, alone.now)
    team = alone.join(user, team_name=f"The {MARK}ers")
    registration.invite(alone.event, user, rival.username, alone.now)
    alone.add_version(team, SOURCE)
    submissions.upload(alone.event, user, zip_upload(SOURCE), alone.now)
    alone.enter(1)
    (fixture,) = alone.begin()
    side = Colour.WHITE if fixture.white == team else Colour.BLACK
    play(fixture.game, side)
    arbitrating.score(alone.event, organiser, fixture, Result.DRAW, f"{team} asked for it.", alone.now)
    flag = judging.raise_flag(
        alone.event, alone.users[-1], fixture.game, side, f"{user.username} cheats.", alone.now
    )
    judging.note_reading(flag, organiser, alone.now)
    judging.decide(flag, organiser, Flag.Verdict.CLEARED, f"{team} does not.", alone.now)
    organising.announce(alone.event, organiser, f"Well played, {team}.", alone.now)

    shared = Run(organiser, SEASON, "shared")
    survivor = shared.join(user)
    registration.invite(shared.event, user, rival.username, shared.now)
    registration.accept_invitation(survivor.invitations.get(), 1, shared.now)
    shared.add_version(survivor), shared.enter(1)
    shared.finish(*shared.begin())

    cup = Run(organiser, LEAGUE + SWISS, "cup")
    cup.join(user), cup.enter(1)
    cup.begin()
    roles.set_role(Run(organiser, SEASON, "judged").event, organiser, "judge", user.username, True, cup.now)

    contest = Contest(None, organiser=organiser)
    contest.join(user, team_name=f"{MARK} labs")
    contest.go_to(days=1)
    scored, dropped = (contest.submit(user, f"{MARK}-org/m", template=MARK + " {{ FEN }}") for _ in "12")
    score_by_script(scored, contest.now)
    model_organising.set_aside(dropped, organiser, f"{MARK}-org/m is a copy.", contest.now)
    # The Hub has no such repo, and no sandbox is wanted here.
    Job.objects.filter(name__startswith="language_models.").delete()
    return survivor


def crawl(client):
    """Every page and download that can be reached by links, and the API's answers about them."""
    events = ("alone", "shared", "cup", "judged", "gcc")
    waiting = [
        "/",
        "/inbox/",
        "/admin/",
        "/people/",
        "/status/",
        "/news.atom",
        "/api/games",
        "/api/games.pgn",
        "/api/inbox",
    ]
    waiting += [
        f"/api/competitions/{slug}/{part}"
        for slug in events
        for part in ("entrants", "log", "flags", "stages/1")
    ]
    waiting += [f"/agents/versions/{version.pk}/" for version in Version.objects.exclude(source="house")]
    seen = set(waiting)
    while waiting:
        response = client.get(path := waiting.pop())
        if response.streaming and response.is_async:
            content = async_to_sync(_read)(response)
        else:
            content = response.getvalue()
        yield path, unpacked(content)
        links = {
            *re.findall(r'href="(/[^"#?]*)"', content.decode(errors="replace")),
            response.get("Location", "/"),
        }
        fresh = {
            link
            for link in links - seen
            if not re.match(r"/static/|/accounts/|/docs/api|/admin/\w+/\w+/.", link)
        }
        seen |= fresh
        waiting += fresh


async def _read(response):
    return b"".join([chunk async for chunk in response.streaming_content])


def unpacked(content):
    if not zipfile.is_zipfile(file := io.BytesIO(content)):
        return content
    with zipfile.ZipFile(file) as archive:
        return b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())


def kept(data_dir):
    for table in apps.get_models(include_auto_created=True):
        tables.write(table, rows := io.BytesIO())
        yield f"table {table._meta.db_table}", rows.getvalue()
    yield "sessions", repr([session.get_decoded() for session in Session.objects.all()]).encode()
    yield "cache", repr(cache._cache).encode()
    for path in filter(lambda path: path.is_file(), data_dir.rglob("*")):
        name = path.relative_to(data_dir)
        yield f"file {name}", bytes(name) + unpacked(path.read_bytes())


def traces(places):
    around = re.compile(f".{{0,80}}{MARK}.{{0,40}}".encode(), re.IGNORECASE)
    return {place: around.search(content)[0] for place, content in places if MARK.encode() in content.lower()}


def test_nothing_of_a_deleted_account_is_left(hub, settings, mailoutbox):  # noqa: F811
    owner, rival, organiser = Owner(hub, MARK), make_user("rival"), make_user("boss", organiser=True)
    user, boss, teammate = owner.user, Client(), Client()
    boss.force_login(organiser), teammate.force_login(rival)
    Client().post(reverse("account_login"), {"login": user.email, "password": PASSWORD})
    topic = use_the_league(owner, rival, organiser)
    survivor = use_competitions(user, rival, organiser)
    boss.post(f"/admin/accounts/user/{user.pk}/change/", {"country": "GB", "is_active": "on"}, follow=True)
    boss.post(
        f"/admin/community/topic/{topic.pk}/change/",
        {"category": topic.category_id, "title": topic.title},
        follow=True,
    )
    owner.client.get(Version.objects.get(submission__status="scored").submission.get_absolute_url())
    before = traces(kept(settings.DATA_DIR))
    assert {"sessions", "table django_admin_log", "table events_auditentry", "table accounts_notice"} <= set(
        before
    )
    assert any(place.startswith("file storage/bundles") for place in before)
    results, rating = (
        list(Game.objects.filter(status="finished").values_list("pk", "result")),
        Entry.objects.get(entrant__user=rival).rating,
    )

    deleted = owner.client.post(reverse("accounts:delete"), {"confirmation": MARK, "password": PASSWORD})
    assert deleted.status_code == 302
    mailoutbox.clear()
    do_chores()

    assert traces(("mail", mail.message().as_bytes()) for mail in mailoutbox) == {}
    assert traces(kept(settings.DATA_DIR)) == {}
    pages = dict(crawl(boss))
    assert traces(pages.items()) == {} and "/competitions/alone/stages/1/export.csv" in pages
    assert MARK not in teammate.get("/inbox/").text
    assert (
        b"Deleted team" in pages["/competitions/alone/entrants/"]
        and b"Hello." in pages[topic.get_absolute_url()]
    )
    assert set(results) <= set(Game.objects.values_list("pk", "result"))
    assert Entry.objects.get(entrant__user=rival).rating == rating
    survivor.refresh_from_db()
    assert (survivor.is_active, survivor.version.pruned_at) == (True, None)
    assert [
        game["log"]["moves"][0]["output"][:9]
        for game in export_account(rival)["games"]
        if game["result"] == "1-0"
    ] == ["output of"]


def test_the_export_has_the_logs_of_ones_own_side_of_each_game(client):
    own, theirs = make_version(), make_version()
    play(make_game(own, theirs))
    make_game(own, theirs)
    client.force_login(own.entry.entrant.user)
    export = client.get(reverse("accounts:export")).json()
    log, unplayed = (game["log"] for game in export["games"])
    assert (log["output"], log["failures"][0]["output"], unplayed) == (f"{MARK} loaded", f"{MARK} fell", None)
    assert [(move["ply"], move["output"]) for move in log["moves"]] == [
        (1, f"{MARK} thinks"),
        (3, f"{MARK} thinks"),
    ]
    assert "passed its check" in export["inbox"][0]["subject"]
    assert MARK not in json.dumps(export_account(theirs.entry.entrant.user), default=str)


def test_another_teams_name_is_left_whole():
    run = Run(make_user(organiser=True), SEASON)
    for name in ("Alpha", "Alpha Two", "Alphabet"):
        run.join(team_name=name)
    gone = run.event.registrations.get(entrant__name="Alpha").entrant_id
    delete_account(run.users[0])
    joined = run.event.audit.filter(action="joined").order_by("pk").values_list("detail", flat=True)
    assert list(joined) == [f"Deleted team {gone}", "Alpha Two", "Alphabet"]


def test_a_name_is_text_and_not_a_pattern():
    assert Eraser(["a.b (c)"], r"\1").text("A.B (C), axb (c)") == r"\1, axb (c)"
