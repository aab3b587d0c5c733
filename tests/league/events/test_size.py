"""What keeps a large season from holding the site. benchmarks/ladder.py has the times."""

import re
import threading

import pytest
from django.db import connection

from tests.league.events.running import SWISS, Run
from tiltyard.league.events import director, fixtures, organising, snapshots
from tiltyard.league.events.pages import paging
from tiltyard.league.play.models import Game

LADDER = '[[stages]]\nformat = "ladder"\nrounds = 3\nanchors = {}\n'


@pytest.fixture
def fits(monkeypatch):
    made, fit = [], snapshots.ladder_results
    monkeypatch.setattr(snapshots, "ladder_results", lambda *given: made.append(1) or fit(*given))
    return made


def test_a_fit_outlives_every_change_but_a_result(organiser, fits):
    run = Run(organiser, LADDER)
    teams = run.enter(4)
    first, second = run.begin()
    run.finish(first)
    assert run.table()[0][:2] == (first.white_id, 1)
    run.add_version(teams[0])
    organising.disqualify(run.event, organiser, first.white, "An engine.", run.now)
    assert run.table()[-1][:2] == (first.white_id, None) and len(fits) == 1
    run.finish(second)
    assert run.table()[0][:2] == (second.white_id, 1) and len(fits) == 2


def test_a_large_ladder_is_read_while_it_is_fitted_and_holds_up_no_other(organiser, monkeypatch):
    monkeypatch.setattr(snapshots, "_LARGE", 0)
    monkeypatch.setattr(snapshots, "_REST_PER_WORK", 0)
    run, other = Run(organiser, LADDER), Run(organiser, SWISS, slug="other")
    run.enter(2), other.enter(2), other.begin()
    (fixture,) = run.begin()
    before, may_end, fit = run.table(), threading.Event(), snapshots.ladder_results
    monkeypatch.setattr(snapshots, "ladder_results", lambda *given: may_end.wait(30) and fit(*given))
    run.finish(fixture)
    assert run.table() == before and len(other.table()) == 2
    stamp = snapshots.snapshot(run.event).stamp
    (fitting,) = (each for each in threading.enumerate() if each.name == "ladder")
    may_end.set()
    fitting.join()
    assert run.table()[0] == (fixture.white_id, 1, 1) and snapshots.snapshot(run.event).stamp != stamp


@pytest.mark.parametrize(("page", "link"), [("", "place"), ("results/", "place"), ("rounds/", "board")])
def test_long_tables_are_paged_and_lead_to_ones_own_row(client, organiser, monkeypatch, page, link):
    monkeypatch.setattr(paging, "PER_PAGE", 2)
    run = Run(organiser, SWISS)
    run.enter(6)
    run.begin()
    client.force_login(run.users[-1])
    address = f"/competitions/cup/stages/1/{page}"
    first = client.get(address).text
    assert 'id="mine"' not in first
    assert 'id="mine"' in client.get(address + re.search(rf'"(\S+)#mine">Show my {link}', first)[1]).text


def test_an_entrant_is_found_by_name(client, organiser):
    run = Run(organiser, SWISS)
    wanted, unwanted = (str(each) for each in run.enter(2))
    run.begin()
    page = client.get("/competitions/cup/stages/1/", {"q": wanted.upper()}).text
    assert f">{wanted}<" in page and f">{unwanted}<" not in page


def test_a_round_starts_and_is_cancelled_a_batch_to_a_transaction(organiser, monkeypatch):
    monkeypatch.setattr(fixtures, "BATCH", 2)
    monkeypatch.setattr(director.time, "sleep", lambda _: None)
    run, transactions = Run(organiser, SWISS), []
    run.enter(10)
    outside = len(connection.savepoint_ids)

    def noting(act):
        return lambda *given, **named: (
            transactions.append(connection.savepoint_ids[outside]) or act(*given, **named)
        )

    monkeypatch.setattr(fixtures, "create_game", noting(fixtures.create_game))
    monkeypatch.setattr(fixtures, "stop_game", noting(fixtures.stop_game))
    assert len(run.begin()) == Game.objects.count() == 5
    organising.cancel(run.event, organiser, "No power.", run.now)
    run.advance()
    assert not Game.objects.unfinished().exists()
    assert [transactions.count(each) for each in dict.fromkeys(transactions)] == [2, 2, 1, 2, 2, 1]
