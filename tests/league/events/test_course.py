"""Reference agents, a gauntlet's trials and its run that counts, later deadlines, grades and practice."""

import csv
import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.league.events.running import SWISS, Run
from tests.league.events.test_private import as_user
from tests.league.factories import finish, make_user, zip_upload
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.events import organising, practice, references, registration, roster, trials
from tiltyard.league.jobs import Priority
from tiltyard.league.jobs.models import Job
from tiltyard.league.play.models import Game

LOCK = '[entry]\nuploads_close = "+1d"\nlock = "+1d 1h"\npractice_per_day = 3\n'
GAUNTLET = (
    '[[stages]]\nformat = "gauntlet"\nopponents = ["house:random", "staff"]\ngames = 4\npass_mark = 0.5\n'
)
PAST_THE_LOCK = {"days": 1, "hours": 1}


@pytest.fixture
def course(organiser):
    run = Run(organiser, LOCK + GAUNTLET)
    run.add_reference("Staff")
    return run


def play(run, winners=(), kind=Game.Kind.TOURNAMENT):
    """The teams in `winners` win every game, and the others lose them."""
    entries = {team.entry_id for team in winners}
    run.advance()
    while games := list(Game.objects.unfinished().filter(kind=kind)):
        for game in games:
            (own,) = (seat for seat in game.seats.all() if not seat.entry.entrant.is_fixed)
            finish(game, "1-0" if (own.colour == "white") == (own.entry_id in entries) else "0-1", moves=())
        run.advance()


def legs_of(team):
    games = Game.objects.filter(fixture__pairing__first=team).order_by("fixture__pairing__round", "fixture")
    return [(game.seed, game.start_fen, game.deal, game.white.entry_id == team.entry_id) for game in games]


def grades(run, query=""):
    text = as_user(run.organiser).get(f"/api/competitions/cup/grades.csv{query}").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def marks(run):
    return [(row["score"], row["pass"], row["status"]) for row in grades(run)]


def test_with_no_lock_it_is_played_once_and_waits_for_its_opponents(organiser):
    run = Run(organiser, GAUNTLET)
    (team,) = run.enter(1)
    assert run.begin() == [] and "opponent staff" in run.event.waiting_for
    assert "“staff”, and none" in as_user(organiser).get("/competitions/cup/manage/").text
    run.add_reference("staff")
    play(run, [team])
    assert (run.event.phase, Game.objects.count(), marks(run)) == (
        "provisional",
        8,
        [("8", "yes", "provisional")],
    )
    for page in ("", "results/", "rounds/", f"entrants/{team.pk}/"):
        assert as_user(run.users[0]).get(f"/competitions/cup/stages/1/{page}").status_code == 200
    with pytest.raises(RefusedError, match="can no longer change"):
        run.add_reference("staff")


def test_levels_of_shiri_are_opponents_anchors_and_practice_partners(organiser):
    ladder = '[[stages]]\nformat = "ladder"\nrounds = 1\nanchors = { "house:shiri-5" = 1500 }\n'
    run = Run(organiser, GAUNTLET.replace('"house:random", "staff"', '"house:shiri-2"') + ladder)
    (team,) = run.enter(1)
    finish(practice.start(run.event, run.users[0], "house:shiri-8", run.now))
    run.begin()
    play(run, [team])
    met = [seat.name for game in Game.objects.order_by("pk") for seat in game.seats.exclude(entry=team.entry)]
    assert met == ["house:shiri-8", *["house:shiri-2"] * 4, "house:shiri-5"]
    with pytest.raises(InputError, match="would mean a house agent"):
        Run(organiser, GAUNTLET, slug="other").add_reference("Shiri-2")


def test_each_new_version_gets_a_trial_on_fresh_seeds_that_only_its_team_sees(course):
    team, _ = course.enter(2)
    assert course.advance() == [] and not Game.objects.exists()
    course.begin()
    assert set(Job.objects.filter(name="play.play_game").values_list("priority", flat=True)) == {
        Priority.SPARE
    }
    play(course, kind=Game.Kind.SPARRING)
    own, other = map(as_user, course.users)
    trial = own.get("/api/competitions/cup/me").json()["trial"]
    assert (trial["played"], trial["needs"], trial["passed"]) == (8, ["4 more points"], False)
    assert "Still needed: 4 more points" in own.get("/competitions/cup/team/").text
    assert [each.get(f"/games/{trial['games'][0]}/").status_code for each in (own, other)] == [200, 404]
    assert other.get("/api/games").json()["games"] == []

    course.add_version(team)
    play(course, [team], Game.Kind.SPARRING)
    assert own.get("/api/competitions/cup/me").json()["trial"]["passed"] is True
    assert len(set(Game.objects.values_list("seed", flat=True))) == Game.objects.count() == 24


def test_a_trial_stops_for_a_new_version_a_new_opponent_and_the_lock(course):
    (team,) = course.enter(1)
    course.begin()
    running = Game.objects.unfinished().filter(kind=Game.Kind.SPARRING)
    for change in (lambda: course.add_version(team), lambda: course.add_reference("staff")):
        before = set(running.values_list("pk", flat=True))
        change()
        course.advance()
        assert len(before) == running.count() == 4 and not running.filter(pk__in=before)
    finish(running.first(), "*", "cancelled")
    Game.objects.update(max_attempts=1)
    finish(running.last(), "*", "cancelled")
    standing = trials.standing_of(course.event.registrations.get(pk=team.pk))
    assert (standing.cancelled, standing.played, standing.card.passed) == (1, 0, None)
    assert course.advance(**PAST_THE_LOCK) and not running.exists()


def test_grades_have_a_row_for_each_person_and_keep_text_as_text(course, organiser):
    text = "email,name,id\nada@example.org,Ada,007\nbo@example.org,=Bo,008\ncy@example.org,Cy,A9"
    roster.replace(course.event, organiser, text, course.now)
    ada, _, guest = (course.join(make_user(name)) for name in ("ada", "bo", "visitor"))
    for team in (ada, ada, guest):
        version = course.add_version(team)
    assert [row[1:] for row in marks(course)] == [
        ("", "not played yet"),
        ("", "no version"),
        ("", "not joined"),
        ("", "not played yet"),
    ]
    course.now = course.start + timedelta(**PAST_THE_LOCK)
    play(course, [ada])
    assert len(legs_of(ada)) == 8 and legs_of(ada) == legs_of(guest)
    columns = ("id", "name", "email", "team", "version", "score", "pass", "rank")
    assert [tuple(row[each] for each in columns) for row in grades(course)] == [
        ("007", "Ada", "ada@example.org", "ada-bot", "2", "8", "yes", "1"),
        ("008", "'=Bo", "bo@example.org", "bo-bot", "", "0", "no", ""),
        ("A9", "Cy", "cy@example.org", "", "", "0", "no", ""),
        ("", "visitor", "visitor@example.org", "visitor-bot", "1", "0", "no", "2"),
    ]
    assert grades(course)[3]["submitted"] == version.created_at.isoformat(timespec="seconds")
    assert [row["id"] for row in grades(course, "?excel=true")] == ['="007"', '="008"', "A9", ""]


@pytest.mark.parametrize("is_given_afterwards", [False, True])
def test_a_team_with_a_later_deadline_gets_the_same_games_and_holds_nobody_up(
    course, organiser, is_given_afterwards
):
    punctual, late = course.enter(2)
    deadline = course.start + timedelta(days=3)
    if not is_given_afterwards:
        organising.set_deadline(course.event, organiser, late, deadline, course.now)
    course.now = course.start + timedelta(**PAST_THE_LOCK)
    play(course, [punctual])
    if is_given_afterwards:
        assert marks(course)[1] == ("0", "no", "provisional")
        organising.set_deadline(course.event, organiser, late, deadline, course.now)
        course.advance()
    assert course.event.phase == "running" and "later deadline" in course.event.waiting_for
    assert [row[:2] for row in marks(course)] == [("8", "yes"), ("", "")]
    with pytest.raises(RefusedError, match="Uploads closed"):
        course.upload(course.users[0])
    course.upload(course.users[1], status=None)
    version = course.add_version(late)
    assert "You are in" in as_user(course.users[1]).get("/competitions/cup/").text

    course.now = deadline + timedelta(hours=1)
    play(course, [late])
    assert legs_of(late) == legs_of(punctual) and course.event.phase == "provisional"
    assert [(row["version"], row["pass"], row["rank"]) for row in grades(course)] == [
        ("1", "yes", "1"),
        (str(version.number), "yes", "1"),
    ]


def test_any_other_stage_waits_for_a_later_deadline_and_then_takes_none(organiser):
    run = Run(organiser, LOCK + SWISS)
    team, _ = run.enter(2)
    with pytest.raises(InputError, match="Choose a time"):
        organising.set_deadline(run.event, organiser, team, run.start, run.now)
    organising.set_deadline(run.event, organiser, team, run.start + timedelta(days=2), run.now)
    run.begin()
    assert not run.advance(days=2) and run.advance(hours=1)
    with pytest.raises(RefusedError, match="Swiss has begun"):
        organising.set_deadline(run.event, organiser, team, run.now + timedelta(days=1), run.now)


def test_whoever_is_reinstated_gets_the_games_that_they_missed(course, organiser):
    first, second = course.enter(2)
    organising.withdraw(course.event, organiser, second, "By mistake.", course.now)
    course.now = course.start
    course.advance(**PAST_THE_LOCK)
    organising.reinstate(course.event, organiser, second, "Sorry.", course.now)
    play(course, [second])
    assert legs_of(second) == legs_of(first) and marks(course)[1][:2] == ("8", "yes")


@pytest.mark.parametrize("has_version", [True, False])
def test_an_appeal_after_the_run_still_gets_its_games(course, organiser, has_version):
    (first,) = course.enter(1)
    second = course.enter(1)[0] if has_version else course.join()
    organising.disqualify(course.event, organiser, second, "By mistake.", course.now)
    course.now = course.start + timedelta(**PAST_THE_LOCK)
    play(course)
    assert course.event.phase == "provisional"
    organising.reinstate(course.event, organiser, second, "Sorry.", course.now)
    if not has_version:
        organising.set_deadline(course.event, organiser, second, course.now + timedelta(hours=1), course.now)
        course.add_version(second)
        course.now += timedelta(hours=2)
    play(course, [second])
    assert legs_of(second) == legs_of(first) and marks(course)[1] == ("8", "yes", "provisional")


def test_one_version_plays_a_whole_run_and_none_that_came_later_is_graded(organiser):
    run = Run(organiser, GAUNTLET + 'every = "1h"')
    run.add_reference("staff")
    (_, team), tardy = run.enter(2), run.join()
    run.begin()
    play(run, [team])
    run.add_version(team), run.add_version(tardy)
    organising.withdraw(run.event, organiser, team, "By mistake.", run.now)
    run.advance(hours=1)
    organising.reinstate(run.event, organiser, team, "Sorry.", run.now)
    play(run, [team])
    assert [(row["version"], row["score"], row["status"]) for row in grades(run)[1:]] == [
        ("1", "8", "provisional"),
        ("", "0", "no version"),
    ]


def test_an_upload_that_the_site_did_not_check_in_time_is_no_fail(course, organiser, monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: course.now)
    slow, unchecked, _ = (course.join() for _ in range(3))
    course.add_version(unchecked)
    statuses = (None, Version.Status.ERROR, Version.Status.FAILED)
    waiting, *_ = map(course.upload, course.users, statuses)
    course.now = course.start + timedelta(**PAST_THE_LOCK)
    play(course)
    record_check(waiting, Version.Status.PASSED, now=course.now + timedelta(seconds=1))
    assert marks(course) == [("0", "", "not checked in time")] * 2 + [("0", "no", "no version")]
    organising.set_deadline(course.event, organiser, slow, course.now + timedelta(hours=1), course.now)
    course.now += timedelta(hours=2)
    play(course, [slow])
    assert marks(course)[0] == ("8", "yes", "provisional")


def test_whoever_withdraws_keeps_their_row_and_their_points(course, organiser):
    roster.replace(course.event, organiser, "email\nada@example.org", course.now)
    teams = [course.join(make_user(name)) for name in ("ada", "visitor", "late")]
    for team in teams:
        course.add_version(team)
    organising.set_deadline(course.event, organiser, teams[2], course.start + timedelta(days=3), course.now)
    course.now = course.start + timedelta(**PAST_THE_LOCK)
    play(course, teams)
    for user in course.users[:2]:
        registration.leave(course.event, user, course.now)
    assert marks(course).count(("8", "yes", "withdrawn")) == 2


def test_a_later_deadline_that_has_been_used_cannot_be_taken_back(organiser):
    run = Run(organiser, LOCK + SWISS)
    team, _ = run.enter(2)
    organising.set_deadline(run.event, organiser, team, run.start + timedelta(days=3), run.now)
    run.now = run.start + timedelta(days=2)
    run.add_version(team)
    with pytest.raises(RefusedError, match="has uploaded since"):
        organising.set_deadline(run.event, organiser, team, None, run.now)


def test_an_amendment_cannot_put_the_lock_in_the_past(course):
    course.enter(1)
    course.now = course.start + timedelta(hours=12)
    with pytest.raises(InputError, match="lock is in the past"):
        course.amend("+1d", "+2h")
    course.now, course.text = course.now + timedelta(days=2), course.event.source
    course.amend("pass_mark = 0.5", "pass_mark = 0.6")


def test_a_reference_agent_that_passes_after_its_stage_began_does_not_play(course, organiser):
    course.enter(1)
    seated = references.ready(course.event)["staff"]
    newer = references.upload(course.event, organiser, "staff", zip_upload(), course.now)
    course.now = course.start
    course.advance(**PAST_THE_LOCK)
    record_check(newer, Version.Status.PASSED, now=course.now)
    client = as_user(organiser)
    assert references.ready(course.event) == {"staff": seated}
    assert client.get("/api/competitions/cup/references").json()[0]["version"] == seated.number
    assert f"Version {seated.number} plays" in client.get("/competitions/cup/manage/references/").text


def test_every_practice_opponent_on_offer_can_be_played(course):
    course.amend("practice_per_day = 3", "practice_per_day = 99")
    course.enter(1)
    client, path = as_user(course.users[0]), "/api/competitions/cup/practice"
    for opponent in client.get(path).json()["opponents"]:
        started = client.post(path, {"opponent": opponent["id"]}, "application/json")
        finish(Game.objects.get(pk=started.json()["id"]), moves=())


def test_a_reference_agent_anchors_a_ladder(organiser):
    run = Run(organiser, '[[stages]]\nformat = "ladder"\nrounds = 1\nanchors = { staff = 1234 }')
    run.add_reference("staff")
    run.enter(1)
    run.play_out()
    lines = as_user(organiser).get("/api/competitions/cup/stages/1").json()["standings"]
    assert [(line["rating"], line["games"]) for line in lines if line["name"] == "staff"] == [(1234, 1)]


def test_a_refused_reference_agent_leaves_nothing_and_a_named_one_stays(course, organiser):
    for name, file, cause in (
        ("house:staff", zip_upload(), "house agent"),
        ("a, b", zip_upload(), "no comma"),
        ("other", SimpleUploadedFile("agent.zip", b"print()"), "not a zip"),
    ):
        with pytest.raises((InputError, RefusedError), match=cause):
            references.upload(course.event, organiser, name, file, course.now)
    with pytest.raises(RefusedError, match="Take it out of the file"):
        references.remove(course.event, organiser, "staff", course.now)
    course.add_reference("spare")
    references.remove(course.event, organiser, "spare", course.now)
    assert [entry.name for entry in references.entries_of(course.event)] == ["staff"]


def test_practice_needs_a_willing_team_and_keeps_to_its_caps(course):
    _, rival, _ = course.enter(3)
    ada, bo, cy = course.users

    def start(opponent):
        return practice.start(course.event, ada, opponent, course.now)

    with pytest.raises(RefusedError, match="takes no practice"):
        start(f"team:{rival.pk}")
    practice.set_willing(course.event, bo, True)
    first, second = start(f"team:{rival.pk}"), start(f"team:{rival.pk}")
    assert (first.black.entry_id, second.white.entry_id, first.rated) == (
        rival.entry_id,
        rival.entry_id,
        False,
    )
    with pytest.raises(RefusedError, match="not over yet"):
        start("reference:staff")
    finish(first), finish(second, "*", "cancelled")
    assert [as_user(each).get(f"/games/{first.pk}/").status_code for each in (ada, bo, cy)] == [200, 200, 404]
    against_staff = finish(start("reference:staff"))
    moves = as_user(ada).get(f"/api/games/{against_staff.pk}/moves").text
    assert "output of f2f3" in moves and "output of e7e5" not in moves
    finish(start("house:random"))
    with pytest.raises(RefusedError, match="its 3 games for today"):
        start("house:random")
