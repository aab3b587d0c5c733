"""Teams, uploads, the lock and judging."""

import threading
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import connection

from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import make_user, zip_upload
from tiltyard.faults import RefusedError
from tiltyard.games import Colour
from tiltyard.league.accounts import hooks
from tiltyard.league.entries import versions
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.events import judging, organising, registration, roles, submissions
from tiltyard.league.events.models import Flag
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs

PASSED, FAILED, ERROR = Version.Status.PASSED, Version.Status.FAILED, Version.Status.ERROR


@pytest.fixture
def run(organiser):
    return Run(organiser, 'extends = "chessathon"\ntimezone = "Pacific/Auckland"')


def playing_version(team):
    team.refresh_from_db()
    return team.version


def add_member(run, team, inviter):
    user = make_user()
    registration.invite(run.event, inviter, user.username.upper(), run.now)
    registration.accept_invitation(team.invitations.get(), run.event.rules_version, run.now)
    return user


def test_a_team_grows_by_invitation_up_to_its_size(run):
    team = run.join(team_name="Knights")
    members = [add_member(run, team, run.users[0]) for _ in range(2)]
    assert all(team.entrant.is_owned_by(user) for user in members)
    with pytest.raises(RefusedError, match="at most 3 people"):
        add_member(run, team, members[0])
    registration.leave(run.event, members[0], run.now)
    assert not team.entrant.is_owned_by(members[0]) and team.memberships.count() == 2


def test_a_person_is_in_one_team_and_a_name_is_used_once(run):
    run.join(team_name="Knights")
    run.join()
    with pytest.raises(RefusedError, match="already in a team"):
        registration.invite(run.event, run.users[0], run.users[1].username, run.now)
    with pytest.raises(RefusedError, match="Another team"):
        run.join(team_name="  KNIGHTS ")


def test_six_uploads_a_day_for_the_whole_team_by_the_stated_time_zone(run):
    team = run.join()
    pair = [run.users[0], add_member(run, team, run.users[0])]
    run.upload(pair[0], ERROR)
    for count in range(6):
        run.upload(pair[count % 2], FAILED if count % 3 else PASSED)
    midnight = submissions.allowance(run.event, team, run.now).day_ends_at
    assert midnight.astimezone(run.event.plan.zone).hour == 0 != midnight.hour
    run.now = midnight - timedelta(seconds=1)
    with pytest.raises(RefusedError, match=r"its 6 uploads for today.*00:00 NZ"):
        run.upload(pair[0])
    run.now = midnight
    run.upload(pair[0])
    assert submissions.allowance(run.event, team, run.now).left == 5


@pytest.mark.django_db(transaction=True)
def test_simultaneous_uploads_cannot_pass_the_cap(monkeypatch):
    run = Run(make_user(organiser=True), 'extends = "chessathon"')
    team = run.join()
    for _ in range(5):
        run.upload(run.users[0])
    all_admitted, refusals, submit = threading.Barrier(6), [], versions.submit

    def submit_together(*arguments, **options):
        all_admitted.wait(30)
        return submit(*arguments, **options)

    def upload():
        try:
            submissions.upload(run.event, run.users[0], zip_upload(), run.now)
        except RefusedError as error:
            refusals.append(str(error))
        finally:
            connection.close()

    monkeypatch.setattr(versions, "submit", submit_together)
    threads = [threading.Thread(target=upload) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert team.entry.versions.count() == 6
    assert ["6 uploads for today" in each for each in refusals] == [True] * 5


def test_leaving_and_starting_again_gives_no_new_allowance(run):
    run.join()
    run.upload(run.users[0])
    registration.leave(run.event, run.users[0], run.now)
    fresh = run.join(run.users[0], team_name="Fresh start")
    assert submissions.allowance(run.event, fresh, run.now).used == 1


def test_a_team_that_was_left_comes_back_unless_its_member_has_moved_on(run):
    team = run.join()
    user = run.users[0]
    run.upload(user)
    registration.leave(run.event, user, run.now)
    organising.reinstate(run.event, run.organiser, team, "A slip.", run.now)
    assert run.event.membership_of(user).registration == team
    registration.leave(run.event, user, run.now)
    other = run.join(user, team_name="Fresh start")
    with pytest.raises(RefusedError, match="no members left"):
        organising.reinstate(run.event, run.organiser, team, "A slip.", run.now)
    organising.withdraw(run.event, run.organiser, other, "Rude.", run.now)
    with pytest.raises(RefusedError, match="Only an organiser"):
        registration.leave(run.event, user, run.now)


def test_leaving_says_first_whether_another_team_can_be_joined(run, client):
    run.join()
    client.force_login(run.users[0])
    page = client.get("/competitions/cup/team/").text
    assert "last member, so it is withdrawn. You can start or join another" in page
    organising.cancel(run.event, run.organiser, "Off.", run.now)
    assert "cannot start or join another" in client.get("/competitions/cup/team/").context["leaving_question"]


def test_a_teams_page_leads_to_its_games(run, client):
    run.enter(2)
    game = run.begin()[0].game
    client.force_login(run.users[0])
    assert f'href="{game.get_absolute_url()}"' in client.get("/competitions/cup/team/").text


def test_each_round_uses_the_newest_valid_version(run):
    team, _ = run.enter(2)
    good = playing_version(team)

    def versions_in_next_round():
        seen = set()
        for _ in range(3):
            for fixture in run.advance(hours=1):
                seen |= {seat.version for seat in fixture.game.seats.filter(entry=team.entry)}
                run.finish(fixture)
        return seen

    run.upload(run.users[0], FAILED)
    assert versions_in_next_round() == {good}
    better = run.add_version(team)
    assert versions_in_next_round() == {better}


def test_uploads_close_and_then_what_has_not_passed_by_the_lock_does_not_play(run):
    team, other = run.enter(2)
    late_team = run.join()
    entry = run.event.plan.entry
    run.now = entry.uploads_close - timedelta(seconds=1)
    in_time, too_slow = run.upload(run.users[0], None), run.upload(run.users[0], None)
    never = run.upload(run.users[2], None)
    run.now = entry.uploads_close
    with pytest.raises(RefusedError, match="Uploads closed"):
        run.upload(run.users[1])
    versions.record_check(in_time, PASSED, now=entry.lock)
    run.now = entry.lock + timedelta(seconds=1)
    for version in (too_slow, never):
        versions.record_check(version, PASSED, now=run.now)
    game = run.advance()[0].game
    assert {seat.version for seat in game.seats.all()} == {in_time, playing_version(other)}
    assert playing_version(late_team) is None and playing_version(team).pruned_at is None


def test_changed_rules_are_accepted_again_before_the_next_upload(run):
    run.join()
    run.amend("extends", 'overview = "New words."\nextends')
    run.upload(run.users[0])
    run.amend("extends", 'rules_text = "No books."\nextends')
    with pytest.raises(RefusedError, match="rules have changed"):
        run.upload(run.users[0])
    with pytest.raises(RefusedError, match="now at version 2"):
        registration.accept_rules(run.event, run.users[0], 1, run.now)
    registration.accept_rules(run.event, run.users[0], 2, run.now)
    assert run.upload(run.users[0]).number == 2


def test_another_contract_fails_its_check(run):
    run.join()
    version = run.upload(run.users[0], None)
    version.contract = "champion"
    with pytest.raises(RefusedError, match="takes only zip"):
        load_agent(version)


def test_deleting_the_last_account_of_a_team_withdraws_it(run):
    _, pair = run.enter(2)
    add_member(run, pair, run.users[1])
    for user in run.users:
        hooks.deleting_account(user)
    assert list(run.event.registrations.active()) == [pair]


@pytest.fixture
def flagged(organiser):
    run = Run(organiser, SWISS)
    run.enter(2)
    run.play_out()
    run.judge, run.game = make_user("judge"), run.event.fixtures.get().game
    roles.set_role(run.event, organiser, "judge", "judge", True, run.now)
    run.flag = judging.raise_flag(run.event, run.users[1], run.game, Colour.WHITE, "Too <good>.", run.now)
    return run


def test_only_those_who_take_part_flag_and_only_outsiders_judge(flagged):
    with pytest.raises(PermissionDenied):
        judging.raise_flag(flagged.event, make_user(), flagged.game, Colour.WHITE, "Hm.", flagged.now)
    with pytest.raises(PermissionDenied):
        judging.decide(flagged.flag, flagged.users[0], Flag.Verdict.CLEARED, "Me.", flagged.now)
    with pytest.raises(RefusedError, match="takes part"):
        roles.set_role(
            flagged.event, flagged.organiser, "judge", flagged.users[1].username, True, flagged.now
        )


def test_a_judge_reads_the_source_only_while_the_flag_is_open(flagged, client):
    address = f"/competitions/cup/flags/{flagged.flag.pk}/"
    with pytest.raises(RefusedError, match="wait for a judge"):
        organising.confirm(flagged.event, flagged.organiser, flagged.now)
    client.force_login(flagged.judge)
    page = client.get(address).text
    assert "SECRET = " in page and "Too &lt;good&gt;." in page
    client.post(address, {"verdict": "cleared", "finding": "Plain search."})
    assert "SECRET" not in client.get(address).text
    assert client.get(f"/api{address}file?name=agent.py").status_code == 403
    assert flagged.log()[-3:] == ["flagged", "read", "cleared"] and flagged.table()[0][1] == 1
    client.force_login(flagged.users[0])
    log = client.get("/competitions/cup/log/").text
    assert "Plain search." in log and "Too &lt;good" not in log


def test_standings_follow_a_disqualification_and_a_reinstatement(flagged):
    first, second = (row[0] for row in flagged.table())
    judging.decide(flagged.flag, flagged.judge, Flag.Verdict.DISQUALIFIED, "It ships an engine.", flagged.now)
    assert flagged.table() == [(second, 1, 0), (first, None, 1)]
    organising.reinstate(
        flagged.event, flagged.organiser, flagged.flag.registration, "On appeal.", flagged.now
    )
    assert flagged.table() == [(first, 1, 1), (second, 2, 0)]


@pytest.mark.slow
def test_a_judge_reads_the_packages_that_a_version_installs(worker, client):
    run = Run(make_user(organiser=True), SWISS)
    team, _ = run.enter(2)
    run.add_version(team, requirements=("six==1.17.0",))
    run.play_out()
    flag = judging.raise_flag(
        run.event, run.users[1], run.event.fixtures.get().game, Colour.WHITE, "Hm.", run.now
    )
    run_due_jobs(queues=[Queue.VALIDATION])
    client.force_login(run.organiser)
    page = client.get(f"/competitions/cup/flags/{flag.pk}/?part=packages&file=six.py").text
    assert "six 1.17.0" in page and "def with_metaclass" in page
    judging.decide(flag, run.organiser, Flag.Verdict.CLEARED, "Fine.", run.now)
    run_due_jobs(queues=[Queue.CHORES])
    assert default_storage.listdir("judging") == ([], [])


def test_cancelling_closes_the_source_to_a_judge(flagged, client):
    address = f"/competitions/cup/flags/{flagged.flag.pk}/"
    organising.cancel(flagged.event, flagged.organiser, "Called off.", flagged.now)
    client.force_login(flagged.judge)
    assert "SECRET" not in client.get(address).text
    assert client.get(f"/api{address}file?name=agent.py").status_code == 403


def test_a_player_who_withdrew_and_is_reinstated_takes_part_in_full(organiser):
    run = Run(organiser, LEAGUE + SWISS)
    first, *_ = run.enter(4)
    run.begin()
    registration.leave(run.event, run.users[0], run.now)
    organising.reinstate(run.event, organiser, first, "A slip of the finger.", run.now)
    assert run.event.membership_of(run.users[0]).registration == first
    with pytest.raises(RefusedError, match="takes part"):
        roles.set_role(run.event, organiser, "judge", run.users[0].username, True, run.now)
