from datetime import timedelta

import pytest
from django.contrib.auth.models import AnonymousUser
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from tests.league.factories import finish, make_game, make_user, make_version, record_for
from tiltyard.games import Result
from tiltyard.league.entries.models import Competition, Entry
from tiltyard.league.entries.titles import TITLES, title_for
from tiltyard.league.jobs.models import Job
from tiltyard.league.play import hooks, ratings
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import view_of
from tiltyard.league.play.results import correct_result, record_fault, record_result, stop_game
from tiltyard.records.game import MoveRecord

pytestmark = pytest.mark.django_db


def ratings_of(game):
    return [Entry.objects.get(pk=seat.entry_id).rating for seat in (game.white, game.black)]


@pytest.mark.parametrize(
    ("rating", "opponent", "score", "played", "change"),
    [
        (1200, 1200, 1, 0, 20),
        (1200, 1200, 1, 29, 20),
        (1200, 1200, 1, 30, 16),
        (1200, 1600, 0.5, 0, 16),
        (1600, 1200, 0, 30, -29),
    ],
)
def test_k_is_40_for_30_games_and_then_32(rating, opponent, score, played, change):
    assert ratings.rating_change(rating, opponent, score, played) == change


def test_the_eleven_titles_meet_without_a_gap():
    assert len(TITLES) == 11
    for title in TITLES:
        assert {title_for(bound) for bound in title[1:] if bound} == {title.name}
    assert [title_for(rating) for rating in (0, 1199, 1200, 2199, 2700)] == [
        "Beginner", "Beginner", "Class D", "Expert", "Super GM",
    ]  # fmt: skip


def test_a_result_counts_once():
    game = finish(make_game())
    assert not record_result(game.pk, 1, record_for(game))
    assert ratings_of(game) == [1180, 1220]
    assert [game.white.rating_change, game.black.rating_change] == [-20, 20]


def test_overlapping_games_each_start_from_the_newest_rating():
    white = make_version()
    first, second = make_game(white), make_game(white)
    finish(second, "1-0")
    assert finish(first, "1-0").white.rating_before == 1220
    assert ratings_of(first) == [1239, 1181]


def test_a_failing_listener_takes_the_result_and_ratings_with_it(monkeypatch):
    monkeypatch.setattr(hooks.game_ended, "listeners", [lambda game: 1 / 0])
    game = make_game()
    with pytest.raises(ZeroDivisionError):
        finish(game)
    game.refresh_from_db()
    assert (game.status, ratings_of(game)) == ("queued", [1200, 1200])


def test_a_platform_fault_cancels_and_blames_nobody():
    game = finish(make_game(), "*", "cancelled")
    assert (game.status, game.result, game.white.score) == ("cancelled", "*", None)
    assert "not either agent's fault" in game.reason
    assert ratings_of(game) == [1200, 1200]


def test_a_void_game_is_finished_but_unrated():
    game = finish(make_game(), "*", "both_failed")
    assert (game.status, ratings_of(game)) == ("finished", [1200, 1200])


def test_a_replay_waits_and_the_old_attempt_may_not_write():
    game = finish(make_game(max_attempts=2, replay_delay_s=60), "*", "cancelled")
    assert (game.status, game.attempt) == ("queued", 2)
    assert Job.objects.get(key=f"play.play_game({game.pk}, 2)").due_at > timezone.now() + timedelta(
        seconds=55
    )
    assert not record_result(game.pk, 1, record_for(game))
    assert finish(game, "*", "cancelled").status == "cancelled"


def test_a_game_interrupted_before_it_began_loses_no_attempt():
    game = make_game()
    record_fault(game.pk, 1, "shut down", interrupted=True)
    game.refresh_from_db()
    assert (game.status, game.attempt, game.max_attempts) == ("queued", 2, 2)


def test_a_stopped_game_refuses_its_late_result():
    game = make_game()
    assert stop_game(game)
    assert (finish(game).status, game.termination, ratings_of(game)) == ("cancelled", "stopped", [1200, 1200])
    assert not stop_game(game)


def test_a_correction_redoes_every_later_rating():
    white, black = make_version(), make_version()
    first = finish(make_game(white, black), "1-0")
    second = finish(make_game(white, black), "1-0")
    correct_result(first, Result.NONE, "Void.")
    assert (second.white.rating_before, second.white.rating_after) == (1200, 1220)
    assert ratings_of(first) == [1220, 1180]
    assert first.white.rating_after is None


def test_only_rated_lobby_games_of_the_current_code_qualify():
    user = make_user()
    version = make_version(user)
    finish(make_game(version))
    finish(make_game(version, rated=False))
    finish(make_game(version, kind=Game.Kind.TOURNAMENT))
    finish(make_game(version), "*", "cancelled")
    assert ratings.qualifying_games(version.entry) == 1
    assert ratings.qualifying_games(make_version(user).entry) == 0


def test_output_is_for_the_owner_and_organisers():
    owner = make_user()
    game = finish(make_game(make_version(owner)))

    def readable(viewer):
        return [move.uci for move in view_of(game, viewer).moves if move.output]

    assert readable(AnonymousUser()) == readable(make_user()) == []
    assert readable(owner) == ["f2f3", "g2g4"]
    assert len(readable(make_user(organiser=True))) == 4


def test_output_that_json_cannot_hold_does_not_void_a_game():
    game = make_game()
    odd = MoveRecord(uci="e2e4", output="a\x00b", notes={"value": float("nan")})
    assert record_result(game.pk, 1, record_for(game).model_copy(update={"moves": [odd]}))
    game.refresh_from_db()
    assert view_of(game, make_user(organiser=True)).moves[0].output == "ab"


class TestRecomputation(TestCase):
    @settings(max_examples=8)
    @given(
        st.lists(st.tuples(st.permutations(range(3)), st.sampled_from(["1-0", "0-1", "1/2-1/2"])), max_size=8)
    )
    def test_stored_ratings_equal_a_recomputation(self, played):
        versions = [make_version() for _ in range(3)]
        games = [make_game(versions[order[0]], versions[order[1]]) for order, _ in played]
        for game, (_, result) in reversed(list(zip(games, played, strict=True))):
            finish(game, result)
        league = Competition.objects.league()
        assert ratings.recompute(league, "chess") == 0
        Entry.objects.filter(pk=versions[0].entry_id).update(rating=5)
        assert ratings.recompute(league, "chess") == 1
