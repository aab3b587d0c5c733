"""A ladder on the site, at the real Chessathon's size and at ten times that.

Measures ranking it in a new process, its pages, and the longest write transaction of starting a round,
amending the lock and cancelling. Exits with 1 if a target is missed.
"""

import argparse
import json
import logging
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

from tiltyard.league.bootstrap import set_up

TARGETS = {"ranking, s": 5, "memory, MB": 400, "page, ms": 100, "page, KB": 150, "longest write, s": 1}
FILE = """
name = "Ladder"
[entry]
lock = "+300d"
[[stages]]
format = "ladder"
every = "1h"
games_per_pairing = 2
"""
RESULTS = np.array(["0-1", "1/2-1/2", "1-0"])
DRAWS, SPREAD, UPLOAD_CHANGE, UPLOADS = 0.3, 300, 100, 0.1


def make_teams(event, count, now):
    from tiltyard.league.entries.models import Entrant, Entry
    from tiltyard.league.events.models import Registration

    entrants = Entrant.objects.bulk_create(Entrant(kind="team", name=f"Team {at}") for at in range(count))
    entries = Entry.objects.bulk_create(
        Entry(entrant=each, competition=event.competition, game_type="chess") for each in entrants
    )
    return Registration.objects.bulk_create(
        Registration(event=event, entrant=each.entrant, entry=each, joined_at=now) for each in entries
    )


def upload(teams, number, now):
    from tiltyard.league.entries.models import Version

    passed = {"number": number, "lineage": number, "contract": "zip", "status": "passed", "checked_at": now}
    versions = Version.objects.bulk_create(Version(entry_id=each.entry_id, **passed) for each in teams)
    for team, version in zip(teams, versions, strict=True):
        team.version = version


def add_round(event, number, teams, truth, chance):
    """Neighbours meet, as far as ratings from so many rounds would know them. A tenth upload afterwards."""
    from tiltyard.league.events.models import Fixture, Pairing

    order = np.argsort(truth + chance.normal(0, 50 + 400 / number, len(teams)))[: len(teams) // 2 * 2]
    row = event.stages.get().rounds.create(number=number, started_at=event.plan.start)
    pairings = Pairing.objects.bulk_create(
        Pairing(round=row, board=board, first=a, second=b, first_version=a.version, second_version=b.version)
        for board, (a, b) in enumerate(((teams[a], teams[b]) for a, b in order.reshape(-1, 2)), 1)
    )
    others = order.reshape(-1, 2)[:, ::-1].ravel()
    expected = 1 / (1 + 10 ** ((truth[others] - truth[order]) / 400))
    half_draw, roll = DRAWS * np.minimum(expected, 1 - expected), chance.random(len(order))
    results = RESULTS[(roll < expected - half_draw).astype(int) + (roll < expected + half_draw)]
    Fixture.objects.bulk_create(
        Fixture(
            event=event,
            pairing=pairings[at // 2],
            white=teams[a],
            black=teams[b],
            progress="done",
            result=got,
        )
        for at, (a, b, got) in enumerate(zip(order, others, results.tolist(), strict=True))
    )


def generate(count, rounds):
    from django.core.management import call_command
    from django.db import transaction

    from tiltyard.league.accounts.models import User
    from tiltyard.league.events import director, organising
    from tiltyard.league.events.models import Registration

    call_command("migrate", verbosity=0)
    now, chance = datetime.now(UTC), np.random.default_rng(1)
    with transaction.atomic():
        user = User.objects.create_user("organiser", is_staff=True, is_superuser=True)
        event = organising.create_event(user, "ladder", FILE, now)
        director.advance(event.pk, now)
        teams = [event.registrations.get(house="greedy"), *make_teams(event, count, now)]
        truth = np.array([1000, *chance.normal(1300, SPREAD, count)])
        for number in range(1, rounds + 1):
            changing = np.flatnonzero(chance.random(count) < (UPLOADS if number > 1 else 1)) + 1
            upload([teams[at] for at in changing], number, now)
            truth[changing] += chance.normal(0, UPLOAD_CHANGE, len(changing))
            add_round(event, number, teams, truth, chance)
        Registration.objects.bulk_update(teams, ["version"], batch_size=500)
        event.memberships.create(user=user, registration=teams[count // 2], rules_accepted=1, accepted_at=now)
    return {}


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def read():
    from django.test import Client

    from tiltyard.league.accounts.models import User
    from tiltyard.league.events.models import Event
    from tiltyard.league.events.snapshots import snapshot
    from tiltyard.league.events.waking import changed

    client, event, page = (
        Client(SERVER_NAME="localhost"),
        Event.objects.get(),
        "/competitions/ladder/stages/1/",
    )
    client.force_login(User.objects.get())
    assert client.get("/competitions/").status_code == 200
    figures = {"ranking, s": seconds(lambda: snapshot(event).lines(0))}
    figures["memory, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    link = "".join(re.findall(r'"(\S+)#mine">Show my place', client.get(page).text))
    own = client.get(page + link)
    assert 'id="mine"' in own.text
    figures["page, ms"] = 1000 * median(seconds(lambda: client.get(page + link)) for _ in range(21))
    figures["page, KB"] = len(own.content) / 1024
    after = [changed(event) or seconds(lambda: client.get(page + link)) for _ in range(5)]
    return figures | {"first page after an upload, ms": 1000 * median(after)}


def write():
    from django.db import connection

    from tiltyard.league.accounts.models import User
    from tiltyard.league.events import director, organising
    from tiltyard.league.events.models import Event

    event, user = Event.objects.get(), User.objects.get()
    now, times = event.plan.start + timedelta(hours=1), defaultdict(list)

    def note(statement):
        if statement.startswith(("BEGIN", "COMMIT")):
            times[statement[:5]].append(time.perf_counter())

    # An organiser's request has imported the views before its transaction begins.
    event.get_absolute_url()
    connection.connection.set_trace_callback(note)
    director.advance(event.pk, now)
    assert event.fixtures.filter(progress="playing").count() >= event.registrations.count() - 1
    organising.amend(event, user, FILE.replace("300d", "301d"), "", now)
    organising.cancel(event, user, "Measured.", now)
    director.advance(event.pk, now)
    assert not event.competition.games.unfinished().exists()
    return {"longest write, s": max(np.subtract(times["COMMI"], times["BEGIN"]))}


def measure(teams, rounds):
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        for part in ("generate", "read", "write"):
            command = [
                __file__,
                "--teams",
                str(teams),
                "--rounds",
                str(rounds),
                "--part",
                part,
                "--data",
                folder,
            ]
            figures |= json.loads(subprocess.check_output([sys.executable, *command]).splitlines()[-1])
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=4650)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--part", help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part:
        set_up(options.data)
        logging.disable(logging.INFO)
        parts = {"generate": lambda: generate(options.teams, options.rounds), "read": read, "write": write}
        print(json.dumps(parts[options.part]()))
        return
    # As in the site's own processes, which set this before they import NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    small, large = (measure(teams, options.rounds) for teams in (options.teams // 10, options.teams))
    print(f"{f'{options.rounds} rounds; teams':32}{options.teams // 10:8}{options.teams:8}   ratio  target")
    for name, value in large.items():
        print(f"{name:32}{small[name]:8.2f}{value:8.2f}{value / small[name]:8.1f}{TARGETS.get(name, ''):>8}")
    sys.exit(any(large[name] > target for name, target in TARGETS.items()))


if __name__ == "__main__":
    main()
