"""Games through the job, in real sandboxes."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tests.league.factories import finish, keep_watching, make_game, make_user, make_version
from tests.support import eventually
from tiltyard.league.entries import bundles
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.lobby.challenges import Terms, create_challenge, join_challenge
from tiltyard.league.play import hooks, house, sweeping
from tiltyard.league.play.models import Game, GameEvent
from tiltyard.league.play.records import record_of, view_of
from tiltyard.league.play.results import stop_game
from tiltyard.rulesets import load_rules

pytestmark = pytest.mark.django_db
SHORT = load_rules("agl", ["ply_cap=6"])
ILLEGAL = "def get_move(fen, time_left_ms): return 'a1a1'"
SLOW = """
    import chess, time
    def get_move(fen, time_left_ms):
        time.sleep(0.2)
        return next(iter(chess.Board(fen).legal_moves)).uci()
"""


def played(game):
    run_due_jobs(queues=[Queue.GAMES])
    return Game.objects.get(pk=game.pk)


def in_background(queue):
    def run():
        run_due_jobs(queues=[queue])
        connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_game_leaves_its_events_record_and_ratings(worker):
    owner = make_user()
    game = played(keep_watching(make_game(make_version(owner, "breakthrough"))))
    assert (game.status, game.termination) == ("finished", "reached_goal")
    assert sorted(Entry.objects.values_list("rating", flat=True)) == [1180, 1220]
    events = list(game.events.order_by("number"))
    assert [event.kind for event in events] == [
        "waiting",
        "loading",
        "started",
        *["move"] * game.plies,
        "ended",
    ]
    assert [event.number for event in events] == list(range(1, game.last_event + 1))
    assert [move.uci for move in record_of(game).moves] == [event.data["uci"] for event in events[3:-1]]
    assert record_of(game).seats["white"].bundle == game.white.version.code_digest


def test_a_failed_move_is_substituted_and_marked(worker):
    game = played(make_game(make_version(source=ILLEGAL), rules=SHORT))
    assert [move.substituted for move in view_of(game, None).moves] == [True, False] * 3


def test_after_a_failed_check_it_forfeits_instead(worker):
    ada, bob = make_user(), make_user()
    make_version(ada, source=ILLEGAL), make_version(ada, status=Version.Status.FAILED), make_version(bob)
    game = played(join_challenge(bob, create_challenge(ada, Terms(colour="white"))))
    assert (game.result, game.termination, game.plies) == ("0-1", "illegal_move", 0)


def test_a_missing_bundle_cancels_and_no_other_version_plays(worker):
    owner = make_user()
    game = make_game(make_version(owner))
    make_version(owner)
    bundles.discard(game.white.version.code_digest)
    game = played(game)
    assert (game.status, game.plies) == ("cancelled", 0)
    assert "not either agent's fault" in game.reason and "bundle" in game.attempts.get().fault
    assert set(Entry.objects.values_list("rating", flat=True)) == {1200}


def test_a_bug_of_ours_cancels_too(monkeypatch):
    monkeypatch.setattr(hooks.game_starting, "listeners", [lambda game: 1 / 0])
    assert played(make_game()).termination == "cancelled"


def test_a_site_with_an_unaccepted_gap_runs_no_entrants_code(worker, monkeypatch, configure, client):
    from tiltyard.arena.supervisor import Supervisor
    from tiltyard.league.jobs.context import this_worker
    from tiltyard.league.worker.process import open_supervisor

    monkeypatch.setattr(this_worker, "refusal", "")
    configure(sandbox="none")
    with open_supervisor():
        game = played(make_game())
    assert game.status == "cancelled" and "accept_gaps" in game.attempts.get().fault
    Worker.objects.create(name="test", refusal=this_worker.refusal)
    client.force_login(make_user(organiser=True))
    assert "accept_gaps" in client.get("/lobby/").text

    with Supervisor("none") as plain:
        configure(accept_gaps=[gap.limit for gap in plain.gaps])
    with open_supervisor():
        assert not this_worker.refusal


def test_stopping_a_game_frees_its_worker_and_keeps_its_moves(worker):
    rules = load_rules("agl", ["repetitions=5"])
    game = keep_watching(make_game(make_version(source=SLOW), rules=rules))
    thread = in_background(Queue.GAMES)
    eventually(lambda: Game.objects.get(pk=game.pk).plies >= 2)
    assert view_of(Game.objects.get(pk=game.pk), None).stage == "playing"
    assert stop_game(game)
    thread.join(20)
    assert not thread.is_alive()
    assert (game.status, len(record_of(game).moves)) == ("cancelled", game.plies)
    assert game.events.order_by("number").last().kind == "ended"


def test_opening_the_lobby_warms_the_agent_for_its_game(worker, client):
    owner = make_user()
    version = make_version(owner, "breakthrough")
    client.force_login(owner)
    client.get("/lobby/"), client.get("/lobby/")
    assert run_due_jobs(queues=[Queue.BACKGROUND]) == 1
    seats = record_of(
        played(make_game(version, rules=version.entry.rule_set().changed(clock="60+0", ply_cap=2)))
    ).seats
    assert seats["white"].init_ms is None and seats["black"].init_ms is not None


def test_a_house_game_is_unrated_and_yields_its_core_at_once(worker):
    Worker.objects.create(name="test", cores=1)
    game = house.start_house_game(timezone.now())
    assert not game.rated and house.start_house_game(timezone.now()) is None
    thread = in_background(Queue.BACKGROUND)
    eventually(lambda: Game.objects.get(pk=game.pk).status == "running")
    with worker.lease(worker.core_count):
        thread.join(20)
    game.refresh_from_db()
    assert (game.status, game.reason) == ("cancelled", "The house agents gave up their core to other work.")


def test_house_games_take_turns_and_wait_for_other_work(configure):
    Worker.objects.create(name="test", cores=1)
    first = finish(house.start_house_game(timezone.now()))
    users_game = make_game()
    assert house.start_house_game(timezone.now()) is None
    Job.objects.filter(key__contains=f"({users_game.pk},").delete()
    assert finish(house.start_house_game(timezone.now())).game_type != first.game_type
    configure(house_games=False)
    assert house.start_house_game(timezone.now()) is None


def test_the_sweep_takes_old_events_and_games_that_are_not_kept():
    kept, practice, exhibition = (finish(make_game(kind=kind)) for kind in ("lobby", "practice", "house"))
    assert practice.white.score is None
    waiting, now = make_game(), timezone.now()
    sweeping.sweep(now)
    assert GameEvent.objects.values("game").distinct().count() == 4
    sweeping.sweep(now + timedelta(hours=1))
    assert set(Game.objects.all()) == {kept, exhibition, waiting}
    assert {event.game for event in GameEvent.objects.all()} == {waiting}
    sweeping.sweep(now + timedelta(days=2))
    assert set(Game.objects.all()) == {kept, waiting}
    assert len(view_of(kept, None).moves) == 4
