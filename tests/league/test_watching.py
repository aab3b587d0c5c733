"""A game writes its moves only while it is watched, and nobody can tell."""

import contextlib
import json
import time
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils import timezone

from tests.league.factories import FOOLS_MATE, keep_watching, make_game, make_user, make_version, record_for
from tests.league.test_playing import ILLEGAL, SHORT, played
from tests.league.test_streams import watch
from tests.support import eventually
from tiltyard.games import Colour, Result, get_game
from tiltyard.league.play import poller, scribe, watching
from tiltyard.league.play.models import Attempt, Game
from tiltyard.league.play.playing import abandon_attempt
from tiltyard.league.play.records import record_of
from tiltyard.league.play.results import award_result, stop_game
from tiltyard.records.events import Moved, Started

pytestmark = pytest.mark.django_db(transaction=True)


class Table:
    """Plays the fool's mate to a real scribe, one move at a time."""

    def __init__(self, game):
        self.game, self.scribe = game, scribe.Scribe(game)
        self.record, self.position, self.ply = record_for(game), get_game("chess").start(), 0
        Attempt.objects.create(game=game, number=1)

    def move(self, count=1):
        for move in self.record.moves[self.ply : self.ply + count]:
            colour, self.ply = self.position.turn, self.ply + 1
            self.position.push(move.uci)
            self.scribe.take(Moved(self.ply, colour, move, self.position.fen(), dict.fromkeys(Colour, 1)))

    def now(self):
        return Game.objects.get(pk=self.game.pk)

    def written(self):
        return self.game.events.filter(kind="move").count()

    def end(self):
        self.leave.close()
        return self.scribe.record(self.record)


@pytest.fixture
def table(monkeypatch):
    """Three moves into a game that nobody has watched."""
    monkeypatch.setattr(watching, "_PATIENCE", timedelta(seconds=30))
    table = Table(make_game())
    with contextlib.ExitStack() as table.leave:
        table.leave.enter_context(table.scribe.writing())
        table.scribe.take(Started(table.position.fen(), dict.fromkeys(Colour, 1)))
        eventually(lambda: table.now().status == "running")
        table.move(3)
        yield table


def test_an_unwatched_game_writes_no_move_and_keeps_its_whole_record(table):
    table.move()
    assert table.end()
    game = table.now()
    assert [event.kind for event in game.events.order_by("number")] == ["waiting", "started", "ended"]
    assert [move.uci for move in record_of(game).moves] == list(FOOLS_MATE)
    assert (game.plies, game.fen, game.is_behind) == (4, table.position.fen(), False)


@pytest.mark.parametrize(
    ("path", "newest"),
    [
        ("/games/{}/", "g4"),
        ("/games/{}.pgn", "2. g4"),
        ("/games/boards?ids={}", '"uci": "g2g4"'),
        ("/api/games/{}/moves", "g2g4"),
        ("/api/games/{}", '"plies": 3'),
        ("/api/games/live", '"plies": 3'),
    ],
)
def test_the_first_answer_to_a_newcomer_has_every_move(table, client, path, newest):
    assert newest in client.get(path.format(table.game.pk)).text
    assert table.written() == 3


def test_a_stream_gets_the_moves_so_far_and_the_rest_until_it_leaves(table):
    def moves():
        frames, _ = poller.read_news({table.game.pk: 0})[table.game.pk]
        return sum(b"event: move" in frame.public for frame in frames)

    eventually(lambda: moves() == 3)
    Game.objects.update(watched_until=timezone.now())
    eventually(lambda: table.now().is_behind)
    table.move()
    assert table.written() == 3
    eventually(lambda: moves() == 4)


def test_a_stream_that_comes_after_the_end_gets_what_a_watcher_got(worker):
    owner = make_user()
    white, black = make_version(owner, source=f"print('mine')\n{ILLEGAL}"), make_version(source=ILLEGAL)
    watched, unwatched = (make_game(white, black, rules=SHORT, seed=1) for _ in range(2))
    played(keep_watching(watched))
    assert not unwatched.events.filter(kind="move")

    def told(game, user):
        varies = {"at_ms", "ms", "clock_ms", "ratings"}
        return [
            (number, kind, {key: sorted(value) if key == "clocks_ms" else value for key, value in kept})
            for number, kind, data in async_to_sync(watch)(game, user)
            for kept in [[item for item in data.items() if item[0] not in varies]]
        ]

    for user in (None, owner):
        assert told(unwatched, user) == told(watched, user)
    assert [kind for _, kind, _ in told(unwatched, None)][3:] == [*["failure", "move"] * 6, "ended"]


def test_a_stopped_game_gets_the_moves_played_before_the_stop(table):
    time.sleep(0.05)
    award_result(table.game, Result("1-0"), "Ruled.")
    fen = table.position.fen()
    assert table.scribe.stop.wait(30)
    table.move()
    assert not table.end()
    game = table.now()
    assert (game.result, game.plies, game.fen, game.is_behind) == ("1-0", 3, fen, False)
    assert [move.output for move in record_of(game, list(Colour)).moves][:1] == ["output of f2f3"]
    told = async_to_sync(watch)(game)
    assert [kind for _, kind, _ in told] == ["waiting", "started", "move", "move", "move", "ended"]
    assert (told[-1][0], told[-1][2]["plies"]) == (game.last_event, 3)
    assert "output of" not in json.dumps(told)


def test_completing_a_record_does_not_bring_back_a_deleted_accounts_output(table):
    time.sleep(0.05)
    stop_game(table.game)
    entrant = table.game.white.entry.entrant
    entrant.deleted_at = timezone.now()
    entrant.save()
    table.end()
    assert [move.output for move in record_of(table.now(), list(Colour)).moves] == ["", "output of e7e5", ""]


def test_a_lost_workers_game_keeps_the_moves_of_its_checkpoint(table, monkeypatch):
    monkeypatch.setattr(scribe, "_CHECKPOINT_EVERY_S", 0)
    table.move()
    eventually(lambda: len(Attempt.objects.get().checkpoint or []) == 4)
    with transaction.atomic():
        abandon_attempt(table.game.pk, 1)
    game = table.now()
    assert (game.status, game.plies, game.is_behind, table.written()) == ("cancelled", 4, False, 0)
    assert [move.uci for move in record_of(game).moves] == list(FOOLS_MATE)
    assert Attempt.objects.get().checkpoint is None


def test_a_page_does_not_wait_for_ever_for_a_lost_worker(client, monkeypatch):
    monkeypatch.setattr(watching, "_PATIENCE", timedelta(seconds=0.1))
    game = make_game()
    Game.objects.update(status="running", is_behind=True)
    assert client.get(game.get_absolute_url()).status_code == 200
