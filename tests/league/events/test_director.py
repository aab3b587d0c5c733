"""Rounds, replays after a platform fault, and what organisers can do about a game."""

import pytest
from django.core.exceptions import PermissionDenied

from tests.league.events.running import KNOCKOUT, LEAGUE, SWISS, Run
from tests.league.factories import finish
from tiltyard.faults import InputError, RefusedError
from tiltyard.games import Result
from tiltyard.league.events import arbitrating, director, organising, registration
from tiltyard.league.events.fixtures import POSTPONED
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_jobs, run_due_ticks
from tiltyard.league.play.models import Game


@pytest.fixture
def run(organiser):
    run = Run(organiser, LEAGUE + SWISS)
    run.players = run.enter(4)
    return run


def ratings(run):
    return list(run.event.registrations.order_by("pk").values_list("entry__rating", flat=True))


def postpone(run, fixture):
    for _ in range(3):
        run.fault(fixture)
        run.advance(seconds=60)


def test_it_starts_on_time_and_runs_to_provisional_results(run):
    assert run.advance(minutes=59) == [] and run.event.waiting_until == run.start
    run.play_out()
    assert [row[1:] for row in run.table()] == [(1, 3), (2, 2), (3, 1), (4, 0)]
    assert run.event.phase == "provisional"
    assert ratings(run) == sorted(ratings(run), reverse=True) != [1200] * 4


def test_a_tick_wakes_the_director_in_a_job_when_its_time_comes(run):
    run.advance(minutes=59, seconds=30)
    Job.objects.all().delete()
    run_due_ticks(run.now)
    assert not Job.objects.filter(name="events.direct").exists()
    run_due_ticks(run.start)
    assert Job.objects.filter(name="events.direct").count() == 1


def test_directing_twice_makes_no_game_twice(run):
    assert run.begin() == run.advance() and Game.objects.count() == 2


def test_a_pairing_made_before_a_withdrawal_is_thrown_away(run, monkeypatch):
    pair_round = director.pair_round

    def slowly(*arguments):
        monkeypatch.undo()
        paired = pair_round(*arguments)
        registration.leave(run.event, run.users[0], run.now)
        return paired

    monkeypatch.setattr(director, "pair_round", slowly)
    (fixture,) = run.begin()
    assert run.players[0] not in (fixture.white, fixture.black) and run.event.fixtures.count() == 1


def test_a_fault_replays_the_game_after_60_seconds_with_the_same_colours_and_full_clocks(run):
    fixture, other = run.begin()
    first = fixture.game
    run.fault(fixture)
    assert run.advance(seconds=59) == [other]
    second = run.advance(seconds=1)[0].game
    assert second != first and (second.plies, second.rules) == (0, first.rules)
    assert (second.white.version, second.black.version) == (first.white.version, first.black.version)
    assert ratings(run) == [1200] * 4 and {row[2] for row in run.table()} == {0}


def test_a_late_result_from_a_cancelled_try_does_not_count(run):
    fixture, _ = run.begin()
    stale = fixture.game
    run.fault(fixture)
    run.advance(seconds=60)
    finish(stale, "0-1")
    run.finish(fixture, "1-0")
    assert run.table()[0] == (fixture.white_id, 1, 1) and sum(row[2] for row in run.table()) == 1


def test_after_three_tries_the_match_is_postponed_and_everyone_is_told(run, mailoutbox, client):
    fixture, other = run.begin()
    run.finish(other)
    postpone(run, fixture)
    assert run.advance(days=1) == [] and Game.objects.count() == 4
    assert run.event.waiting_for == "A postponed match holds the next round."
    run_due_jobs(queues=[Queue.CHORES])
    players = {each.entrant.user.email for each in (fixture.white, fixture.black)}
    assert {mail.to[0] for mail in mailoutbox if "postponed" in mail.subject} == {
        "arbiter@example.org",
        *players,
    }
    client.force_login(fixture.white.entrant.user)
    assert POSTPONED in client.get("/leaderboard/").text


def test_an_organiser_replays_a_postponed_match_with_three_new_tries(run):
    fixture, other = run.begin()
    run.finish(other)
    postpone(run, fixture)
    arbitrating.replay(run.event, run.organiser, fixture, "The worker is back.", run.now)
    assert run.advance() == [fixture]
    run.fault(fixture)
    assert run.advance(seconds=60) == [fixture]


def test_an_organiser_scores_a_postponed_match_and_no_rating_moves(run):
    fixture, other = run.begin()
    run.finish(other, "1/2-1/2")
    postpone(run, fixture)
    arbitrating.score(run.event, run.organiser, fixture, Result.WHITE_WINS, "Agreed.", run.now)
    assert [each.pairing.round.number for each in run.advance()] == [2, 2]
    assert run.table()[0] == (fixture.white_id, 1, 1) and ratings(run) == [1200] * 4


def test_a_void_game_scores_nothing_and_is_unrated(run):
    for fixture in run.begin():
        run.finish(fixture, "*", "both_failed")
    assert len(run.advance()) == 2
    assert {row[2] for row in run.table()} == {0} and ratings(run) == [1200] * 4


def test_standings_and_ratings_follow_the_correction_of_an_earlier_result(run):
    run.play_out()
    before, first = ratings(run), run.event.fixtures.order_by("pk").first()
    arbitrating.score(run.event, run.organiser, first, Result.BLACK_WINS, "Entered wrongly.", run.now)
    assert [row[2] for row in run.table()] == [2, 2, 2, 0]
    assert ratings(run)[0] < before[0] and Game.objects.get(fixture=first).result == "0-1"
    assert "Was 1-0, now 0-1. Entered wrongly." in run.event.audit.first().detail


def test_replaying_a_finished_game_reopens_the_event_and_counts_it_once(run):
    run.play_out()
    first = run.event.fixtures.order_by("pk").first()
    arbitrating.replay(run.event, run.organiser, first, "The machine was overloaded.", run.now)
    assert run.advance() == [first] and run.event.phase == "running"
    run.play_out()
    assert run.event.phase == "provisional" and sum(row[2] for row in run.table()) == 6
    assert [each.entry.rated_games for each in run.event.registrations.all()] == [3] * 4


def test_a_pause_lets_games_finish_and_starts_nothing(run):
    playing = run.begin()
    organising.pause(run.event, run.organiser, run.now)
    for fixture in playing:
        run.finish(fixture)
    assert run.advance(hours=1) == []
    organising.resume(run.event, run.organiser, run.now)
    assert len(run.advance()) == 2 and run.log()[-2:] == ["paused", "resumed"]


def test_results_are_confirmed_only_at_the_end_and_then_stand(run):
    fixture, _ = run.begin()
    with pytest.raises(RefusedError, match="once every game"):
        organising.confirm(run.event, run.organiser, run.now)
    run.play_out()
    with pytest.raises(PermissionDenied):
        organising.confirm(run.event, run.users[0], run.now)
    organising.confirm(run.event, run.organiser, run.now)
    with pytest.raises(RefusedError, match="is confirmed"):
        arbitrating.score(run.event, run.organiser, fixture, Result.DRAW, "Too late.", run.now)


def test_cancelling_stops_its_games(run):
    run.begin()
    organising.cancel(run.event, run.organiser, "No power.", run.now)
    assert run.advance(hours=1) == [] and not Game.objects.unfinished().exists()


def test_armageddon_gives_white_120_seconds_and_black_60_with_draw_odds(organiser):
    run = Run(organiser, 'rules = "agl"\n' + LEAGUE + KNOCKOUT)
    top, second = run.enter(2)
    run.finish(run.begin()[0], "1/2-1/2")
    (decider,) = run.advance()
    seats = (decider.game.white, decider.game.black)
    assert [(seat.entry, str(seat.rules.rule_set.clock)) for seat in seats] == [
        (second.entry, "120+1"),
        (top.entry, "60+1"),
    ]
    run.finish(decider, "1/2-1/2")
    run.advance()
    assert run.table()[0][:2] == (top.pk, 1) and not decider.game.rated


def test_a_knockout_keeps_its_winners_once_the_next_round_is_paired(organiser):
    run = Run(organiser, LEAGUE + KNOCKOUT)
    run.enter(4)
    run.play_out()
    semi_final, _, final = run.event.fixtures.order_by("pk")
    with pytest.raises(RefusedError, match="already paired"):
        arbitrating.score(run.event, organiser, semi_final, Result.BLACK_WINS, "No.", run.now)
    assert Game.objects.get(fixture=semi_final).result == "1-0"
    arbitrating.score(run.event, organiser, final, Result.DRAW, "It was a draw.", run.now)
    assert run.advance()[0].armageddon


def test_limits_freeze_at_the_start_and_a_further_tie_break_is_announced(run):
    run.amend("[entry]", '[limits]\nclock = "9+1"\n[entry]')
    assert str(run.begin()[0].game.rules.rule_set.clock) == "9+1"
    with pytest.raises(InputError, match=r"limits\.clock cannot change"):
        organising.amend(run.event, run.organiser, run.text.replace("9+1", "8+1"), "", run.now)
    run.amend("rounds = 3", 'rounds = 3\ntiebreaks = ["DE", "BH", "SB", "WIN"]', "Just in case.")
    assert run.event.rules_version == 3
    assert run.event.audit.first().detail == "Just in case.\nstage 1 tiebreaks: DE, BH, SB → DE, BH, SB, WIN"
