"""The games that a fault run plays, and the audit of them."""

import json
import re
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from benchmarks.fault_parts.processes import holds_within
from tests.league.server import read_events

ENTRANTS = 6
WAITING_GAMES = 6
# It never fails, so any failure in a record is one that the platform caused. A pause outlasts its clock.
RULES = {"clock": "5+0.1", "ponder": False, "ply_cap": 14, "ply_cap_result": "material"}
AGENT = """
import random, time, chess

def get_move(fen, time_left_ms):
    time.sleep({pause_s})
    board, chooser = chess.Board(fen), random.Random(fen + "{name}")
    # Only a runtime that is still there has these, however long ago the process started.
    __import__("chess." + ["pgn", "svg", "variant", "polyglot"][board.fullmove_number % 4])
    return max(board.legal_moves, key=lambda move: board.is_capture(move) + chooser.random()).uci()
"""
OPEN_POSITION = "r1bqk2r/ppp2ppp/2n2n2/2bpp3/2BPP3/2N2N2/PPP2PPP/R1BQK2R w KQkq - 0 6"


class Schedule:
    """Keeps games waiting, through every outage of the database."""

    def __init__(self, chooser, least_games):
        from tests.league.factories import make_user
        from tiltyard.intake.agent import Agent
        from tiltyard.league.entries.bundles import local_store
        from tiltyard.league.entries.entering import league_entry
        from tiltyard.league.entries.versions import add_version, record_check
        from tiltyard.rulesets import load_rules

        self.wants_more, self._is_held, self._finished = True, False, 0
        self._chooser, self._least_games = chooser, least_games
        self._rules, self._versions = load_rules("chessathon").changed(**RULES), []
        for number in range(ENTRANTS):
            files = {
                "agent.py": AGENT.format(name=number, pause_s=0.03).encode(),
                "weights": chooser.randbytes(1024 * 1024),
            }
            agent = Agent(
                name=str(number), contract="zip", code=local_store().add(files), modules=("agent.py",)
            )
            version = add_version(
                league_entry(make_user(), "chess"), agent, source="upload", origin={}, check=False
            )
            record_check(version, "passed")
            self._versions.append(version)
        self._agent = agent
        self.build_runtime()

    def build_runtime(self):
        """The machines that play reach no package index."""
        from tiltyard.arena.supervisor import Supervisor
        from tiltyard.players.base import Seat

        with Supervisor() as supervisor:
            supervisor.prepare(Seat(self._agent, self._rules), "chess")

    @contextmanager
    def held(self):
        self._is_held = True
        yield
        self._is_held = False

    def await_a_game(self):
        """Whether one more ends, as it must once a fault is over."""
        before = self._finished
        return holds_within(240, lambda: self._finished > before)

    def start_competition(self):
        """One game, slow enough to be interrupted."""
        from tests.league.events.running import Run
        from tests.league.factories import make_user

        limits = "".join(f"{key} = {json.dumps(value)}\n" for key, value in RULES.items())
        text = f'rules = "chessathon"\n[limits]\n{limits}[[stages]]\nformat = "swiss"\nrounds = 1\n'
        run = Run(make_user(organiser=True), text, slug=f"cup-{time.monotonic_ns()}")
        for name in "ab":
            run.add_version(run.join(), {"agent.py": AGENT.format(name=name, pause_s=0.3).encode()})
        run.amend(run.start.isoformat(), (datetime.now(UTC) + timedelta(seconds=2)).isoformat())
        return run.event

    def run(self, census):
        from django.db import Error, connection

        is_done = False
        while not is_done:
            census.take()
            try:
                is_done = self._top_up()
            except Error:
                connection.close()
            time.sleep(0.2)
        connection.close()

    def _top_up(self):
        from tests.league.factories import make_game
        from tiltyard.league.play.models import Game

        if self._is_held:
            return False
        unfinished = Game.objects.unfinished().count()
        self._finished = Game.objects.filter(status="finished").count()
        if not self.wants_more and Game.objects.count() >= self._least_games:
            return not unfinished
        for _ in range(WAITING_GAMES - unfinished):
            pair = self._chooser.sample(self._versions, 2)
            make_game(*pair, rules=self._rules, start_fen=OPEN_POSITION, max_attempts=20)
        return False


def audit(web):
    """Each promise, with what breaks it."""
    from django.db import connection

    from tiltyard.league.entries.models import Competition, Entry
    from tiltyard.league.play.models import Attempt, Game, GameEvent
    from tiltyard.league.play.ratings import recompute

    # This thread's connection is from before the restarts.
    connection.close()
    games = list(Game.objects.filter(kind="lobby").order_by("pk").prefetch_related("attempts"))
    endings = Counter(GameEvent.objects.filter(kind="ended").values_list("game_id", flat=True))

    def results_of(game):
        records = (attempt.record for attempt in game.attempts.all() if attempt.record)
        return [record["result"] for record in records if record["result"] != "*"]

    figures = Entry.objects.values_list("wins", "draws", "losses")
    with web.client() as client:
        streamed = [data["result"] for _, kind, data in read_events(client, games[-1].pk) if kind == "ended"]
    faults = Counter(
        re.sub(r"/\S+|\b[0-9a-f]{12}\b|[\d.]+ s", "…", fault)
        for fault in Attempt.objects.exclude(fault="").values_list("fault", flat=True)
    )
    print(
        f"\n{len(games)} games: {dict(Counter(game.result for game in games))}. Attempts that were replayed:"
    )
    print(*(f"{count:5}  {fault}" for fault, count in faults.most_common()), sep="\n")
    return {
        "Every game has exactly one result": [
            game.pk for game in games if results_of(game) != [game.result] or endings[game.pk] > 1
        ],
        "No entrant lost by a platform fault": [
            (game.pk, game.reason)
            for game in games
            if game.termination not in ("ply_cap", "checkmate")
            or game.attempts.get(number=game.attempt).record.get("failures")
        ],
        "Every game is counted once": sum(map(sum, figures)) - 2 * len(games),
        "Ratings equal a recomputation": recompute(Competition.objects.league(), "chess"),
        "The web process streams again": streamed != [games[-1].result],
    }
