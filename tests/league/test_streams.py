import asyncio
import json
import re
import threading

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.test import AsyncClient

from tests.league.factories import finish, make_game, make_user, make_version
from tiltyard.league.play import poller
from tiltyard.league.play.events import Draft
from tiltyard.league.play.scribe import write_events

pytestmark = pytest.mark.django_db(transaction=True)


def move(ply, colour):
    data = {"ply": ply, "colour": colour, "uci": "e2e4", "fen": "-"}
    return Draft("move", data, {"output": f"{colour}'s secret\n\nevent: ended"})


async def watch(game, user=None, **request):
    """Every event to the end, as (number, kind, data)."""
    client = AsyncClient()
    if user:
        await client.aforce_login(user)
    response = await client.get(f"/games/{game.pk}/stream/", **request)
    text = b"".join([chunk async for chunk in response.streaming_content]).decode()
    found = re.findall(r"^id: (\d+)\nevent: (\w+)\ndata: (.*)\n\n", text, re.MULTILINE)
    return [(int(number), kind, json.loads(data)) for number, kind, data in found]


def test_spectators_get_each_event_once_and_only_their_own_output():
    owner = make_user()
    game = make_game(make_version(owner))

    async def play_while_watched():
        watchers = asyncio.gather(watch(game), watch(game, owner))
        while poller.open_streams() < 2:
            await asyncio.sleep(0.01)
        for draft in (move(1, "white"), move(2, "black")):
            await sync_to_async(write_events)(game, [draft])
            await asyncio.sleep(2 * poller.POLL_S)
        await sync_to_async(finish)(game)
        return await asyncio.wait_for(watchers, 30)

    stranger, own = async_to_sync(play_while_watched)()
    assert [event[:2] for event in stranger] == [(1, "waiting"), (2, "move"), (3, "move"), (4, "ended")]
    assert "secret" not in str(stranger)
    assert [data.get("output") for _, _, data in own] == [None, "white's secret\n\nevent: ended", None, None]
    assert own[-1][2]["ratings"]["white"] == {"before": 1200, "after": 1180}
    assert poller.open_streams() == 0


def test_a_stream_resumes_and_always_ends_with_the_ending():
    game = make_game()
    write_events(game, [move(1, "white"), move(2, "black")])
    finish(game)

    def numbers(**request):
        return [number for number, _, _ in async_to_sync(watch)(game, **request)]

    assert numbers(data={"after": 1}) == [2, 3, 4]
    assert numbers(data={"after": 1}, headers={"Last-Event-ID": "2"}) == [3, 4]
    assert numbers(data={"after": 4}) == [4]
    game.events.all().delete()
    assert numbers() == [4]


def test_the_poller_gives_back_its_connection_even_if_its_loop_ends(monkeypatch):
    closed = threading.Event()
    disconnect = poller._disconnect
    monkeypatch.setattr(poller, "_disconnect", lambda: (disconnect(), closed.set()))
    async_to_sync(watch)(finish(make_game()))
    assert closed.wait(30)


def test_a_bad_cursor_and_a_full_house_are_refused(client, monkeypatch, settings):
    url = f"/games/{make_game().pk}/stream/"
    assert client.get(url, {"after": "²"}).status_code == 400
    monkeypatch.setattr(poller, "open_streams", lambda: settings.SITE.limits.streams)
    assert client.get(url).status_code == 503
