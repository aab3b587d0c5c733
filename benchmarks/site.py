"""A real `tiltyard serve` on a large database: the speed of its pages, and of a move to a crowd.

The database is generated once and kept, since that takes longer than measuring does.
Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import contextlib
import http.client
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

from tiltyard.files import MB, cache_dir
from tiltyard.games import DrawRules, get_game
from tiltyard.league.bootstrap import set_up
from tiltyard.records.game import GameRecord, MoveRecord

PAGE_TARGET_MS, MOVE_TARGET_MS, MEMORY_TARGET_MB = 100, 250, 300
# Moves for every game would fill gigabytes that no measured page reads.
ONE_RECORD_IN = 500
BEGINNING = datetime(2025, 1, 1, tzinfo=UTC)


def insert(template, columns, rows):
    """Rows like `template`, but for `columns`. Indexes are built afterwards, which is quicker."""
    from django.db import connection

    table = template._meta.db_table
    fixed = {
        field.column: field.get_db_prep_save(getattr(template, field.attname), connection)
        for field in template._meta.concrete_fields
        if field.column not in ("id", *columns)
    }
    database = connection.connection
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ? AND sql IS NOT NULL"
    indexes = database.execute(query, [table]).fetchall()
    for name, _ in indexes:
        database.execute(f'DROP INDEX "{name}"')
    names, values = [f'"{name}"' for name in (*columns, *fixed)], tuple(fixed.values())
    statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
    database.executemany(statement, (row + values for row in rows))
    for _, definition in indexes:
        database.execute(definition)


def activity(agents):
    """A few agents play far more than the rest: of 10,000, the busiest is in one game of every 60."""
    weights = np.arange(1, agents + 1) ** -0.6
    return weights / weights.sum()


def random_record(plies):
    game, chooser, moves = get_game("chess"), random.Random(plies), []
    position = game.start()
    while len(moves) < plies and not position.ending(DrawRules()):
        moves.append(MoveRecord(uci=chooser.choice(position.legal_moves()), ms=900, clock_ms=170_000))
        position.push(moves[-1].uci)
    facts = {"game": "chess", "white": "", "black": "", "result": "1-0", "termination": "flag", "reason": ""}
    return GameRecord(start_fen=game.start_fen, moves=moves, **facts).model_dump_json()


def play_out(agents, games):
    """Pairings and results by chance, with ratings by the site's own arithmetic."""
    from tiltyard.league.play.ratings import rating_change

    chance = np.random.default_rng(1)
    whites = chance.choice(agents, games, p=activity(agents))
    blacks = chance.choice(agents, games, p=activity(agents))
    blacks = np.where(blacks == whites, (blacks + 1) % agents, blacks)
    strength = chance.normal(0, 300, agents)
    edge = strength[whites] - strength[blacks] + chance.logistic(0, 174, games)
    scores = np.select([edge > 40, edge < -40], [1.0, 0.0], 0.5).tolist()
    ratings, tallies, seats = [1200] * agents, [[0, 0, 0] for _ in range(agents)], []
    for game, (white, black, score) in enumerate(
        zip(whites.tolist(), blacks.tolist(), scores, strict=True), 1
    ):
        before = {white: ratings[white], black: ratings[black]}
        for colour, own, other, points in (
            ("white", white, black, score),
            ("black", black, white, 1 - score),
        ):
            ratings[own] += rating_change(before[own], before[other], points, sum(tallies[own]))
            tallies[own][int(2 - 2 * points)] += 1
            seats.append((game, colour, own + 1, own + 1, other + 1, points, before[own], ratings[own]))
    return scores, seats, ratings, tallies


def generate(agents, games):
    from django.core.management import call_command
    from django.db import connection, transaction

    from tiltyard.league.accounts.models import User
    from tiltyard.league.entries.models import Competition, Entrant, Entry, Version
    from tiltyard.league.play.models import Attempt, Game, Seat, StoredRules

    call_command("migrate", verbosity=0)
    league = Competition.objects.league()
    rules = StoredRules.objects.keep(league.rule_set())
    scores, seats, ratings, tallies = play_out(agents, games)
    people = range(1, agents + 1)
    records = [random_record(plies) for plies in range(40, 301, 20)]
    results = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}
    connection.cursor().execute("PRAGMA cache_size = -500000")
    with connection.constraint_checks_disabled(), transaction.atomic():
        insert(User(country="NZ"), ["username", "agent_name"], ((f"user{n}", f"Agent {n}") for n in people))
        insert(Entrant(), ["user_id", "name"], ((n, f"Agent {n}") for n in people))
        insert(Entrant.members.through(), ["entrant_id", "user_id"], ((n, n) for n in people))
        insert(Version(number=1, lineage=1, status="passed"), ["entry_id"], ((n,) for n in people))
        insert(
            Entry(competition=league, game_type="chess", listed=True),
            ["entrant_id", "current_id", "rating", "wins", "draws", "losses"],
            ((n, n, ratings[n - 1], *tallies[n - 1]) for n in people),
        )
        finished = {"status": "finished", "termination": "flag", "rated": True}
        insert(
            Game(kind="lobby", competition=league, game_type="chess", rules=rules, **finished),
            ["result", "finished_at"],
            (
                (results[score], str(BEGINNING + timedelta(seconds=30 * n))[:19])
                for n, score in enumerate(scores)
            ),
        )
        columns = "game_id colour entry_id version_id opponent_id score rating_before rating_after"
        insert(Seat(rules=rules), columns.split(), seats)
        recorded = range(ONE_RECORD_IN, games + 1, ONE_RECORD_IN)
        insert(Attempt(number=1), ["game_id", "record"], ((n, random.choice(records)) for n in recorded))
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


def open_database(folder, agents, games):
    """Generates it again only for another size. The server migrates one that is kept."""
    stamp, wanted = folder / "benchmark-stamp", f"{agents} {games}"
    is_ready = stamp.exists() and stamp.read_text() == wanted
    if stamp.exists() and not is_ready:
        shutil.rmtree(folder)
    elif not stamp.exists() and folder.exists() and any(folder.iterdir()):
        sys.exit(f"{folder} holds something else. Name an empty folder.")
    set_up(folder)
    if not is_ready:
        stamp.touch()
        began = time.monotonic()
        generate(agents, games)
        stamp.write_text(wanted)
        print(f"Generated the database in {time.monotonic() - began:.0f} s.")
    print(f"{agents:,} agents and {games:,} games, in {folder}")


@contextlib.contextmanager
def serving(folder):
    command = [sys.executable, "-u", "-m", "tiltyard", "serve", "--port", "0", "--data", str(folder)]
    settings = os.environ | {"TILTYARD_HOUSE_GAMES": "false"}
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield psutil.Process(server.pid), int(re.search(r":(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()


def page_addresses(agents, games, count):
    """Busy agents are visited as much more often as they play, and deep pages as often as first ones."""
    chance = np.random.default_rng(2)
    titles = ["Beginner", "Class+D", "Class+B", "Expert"]

    def person():
        return f"/@/user{chance.choice(agents, p=activity(agents)) + 1}"

    makers = {
        "baseline: /healthz": lambda: "/healthz",
        "leaderboard": lambda: f"/leaderboard/?page={chance.integers(1, agents // 50 + 2)}",
        "leaderboard search": lambda: f"/leaderboard/?q={chance.integers(100)}&title={chance.choice(titles)}",
        "profile": lambda: f"{person()}/",
        "profile, busiest agent": lambda: "/@/user1/",
        "history": lambda: f"{person()}/games/?before={chance.integers(games // 10, games)}",
        "opponents": lambda: f"{person()}/opponents/",
        "game, 40 to 300 plies": lambda: (
            f"/games/{ONE_RECORD_IN * chance.integers(1, games // ONE_RECORD_IN + 1)}/"
        ),
        "list of games": lambda: f"/games/?before={chance.integers(100, games)}",
        "home": lambda: "/",
    }
    return {name: [make() for _ in range(count)] for name, make in makers.items()}


def measure_pages(port, addresses):
    from django.test import Client

    from tiltyard.league.accounts.models import User

    visitor = Client()
    visitor.force_login(User.objects.get_or_create(username="visitor")[0])
    headers = {"Cookie": f"sessionid={visitor.cookies['sessionid'].value}"}
    site = http.client.HTTPConnection("127.0.0.1", port)

    def fetch_ms(address):
        began = time.perf_counter()
        site.request("GET", address, headers=headers)
        response = site.getresponse()
        response.read()
        assert response.status == 200, f"{address} answered {response.status}"
        return 1000 * (time.perf_counter() - began)

    print(f"\n{'Page, signed in':<26}{'median ms':>10}{'p95 ms':>9}{'p95 / baseline':>16}")
    tails = []
    for name, (warm_up, *rest) in addresses.items():
        fetch_ms(warm_up)
        median, tail = np.percentile([fetch_ms(address) for address in rest], [50, 95])
        tails.append(tail)
        print(f"{name:<26}{median:>10.1f}{tail:>9.1f}{tail / tails[0]:>16.1f}")
    return max(tails)


async def spectate(port, game_id, connected, arrivals):
    """Notes when each event came. The crowd shares this process, so reading them is left until later."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(writer):
        writer.write(f"GET /games/{game_id}/stream/ HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        greeting = await reader.readuntil(b"event: hello")
        assert greeting.startswith(b"HTTP/1.1 200")
        connected.set()
        while True:
            await reader.readuntil(b"event: move\ndata: ")
            arrivals.append((await reader.readline(), time.time()))


async def watch(port, game_id, spectators, moves, web):
    """The delay of each of the next moves at each spectator, and the web process's memory meanwhile."""
    arrivals, crowd = [[] for _ in range(spectators)], []
    async with asyncio.timeout(300), asyncio.TaskGroup() as tasks:
        for own in arrivals:
            connected = asyncio.Event()
            crowd.append(tasks.create_task(spectate(port, game_id, connected, own)))
            await connected.wait()
        # Past every move that was made before the last spectator had caught up.
        await asyncio.sleep(1)
        first, memory = max(map(len, arrivals)) + 1, 0
        while min(map(len, arrivals)) < first + moves:
            memory = max(memory, web.memory_info().rss)
            await asyncio.sleep(0.25)
        for task in crowd:
            task.cancel()
    measured = [arrival for own in arrivals for arrival in own[first : first + moves]]
    return [1000 * at_s - json.loads(line)["at_ms"] for line, at_s in measured], memory / MB


def measure_spectators(port, web, spectators, moves):
    from tiltyard.league.entries.entering import house_version
    from tiltyard.league.play.creating import Side, create_game
    from tiltyard.league.play.models import Game
    from tiltyard.league.play.results import stop_game

    version = house_version("random", "chess")
    side, rules = Side(version, thinking_s=0.8), version.entry.rule_set()
    game = create_game(side, side, kind=Game.Kind.LOBBY, rules=rules, seed=1)
    print(f"\n{'Spectators':<12}{'moves':>6}{'median ms':>11}{'p95 ms':>9}{'worst ms':>10}{'web MB':>8}")
    try:
        for count, watched in ((1, 5), (spectators, moves)):
            delays, memory = asyncio.run(watch(port, game.pk, count, watched, web))
            median, tail, worst = np.percentile(delays, [50, 95, 100])
            print(f"{count:<12,}{watched:>6}{median:>11.0f}{tail:>9.0f}{worst:>10.0f}{memory:>8.0f}")
    finally:
        stop_game(game)
    print("A delay runs from the referee's word of a move to its arrival. One spectator is the baseline.")
    return worst, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=60, help="for each kind of page")
    parser.add_argument("--spectators", type=int, default=1000)
    parser.add_argument("--moves", type=int, default=15)
    parser.add_argument("--data", type=Path, default=cache_dir() / "benchmarks" / "site")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(options.spectators + 1024, most_files), most_files))

    open_database(options.data, options.agents, options.games)
    with serving(options.data) as (web, port):
        page_ms = measure_pages(port, page_addresses(options.agents, options.games, options.requests + 1))
        move_ms, memory_mb = measure_spectators(port, web, options.spectators, options.moves)
    verdicts = {
        f"Every page within {PAGE_TARGET_MS} ms at p95": page_ms <= PAGE_TARGET_MS,
        f"Every move at every spectator within {MOVE_TARGET_MS} ms": move_ms <= MOVE_TARGET_MS,
        f"The web process under {MEMORY_TARGET_MB} MB": memory_mb < MEMORY_TARGET_MB,
    }
    print("", *(f"{target}: {'yes' if met else 'NO'}" for target, met in verdicts.items()), sep="\n")
    return not all(verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
