"""How soon a new game and a new check start on a busy `tiltyard serve`, beside the same on an idle one.

Busy is ten paced Lobby games, a game against ShiRi, and an agent that sleeps at import and exits at every
move. Exits with 1 if either start takes over 15 s, or if anyone but that agent fails.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.league.server import Site

LIMIT_S = 15
SCRIPT = """
import time
from tiltyard.league.entries.versions import upload_to_league
from tiltyard.league.play.records import view_of
from tiltyard.league.shiri.starting import Terms, start_game

def wait(condition):
    began = time.monotonic()
    while not condition():
        assert time.monotonic() < began + 600
        time.sleep(0.1)
    return time.monotonic() - began

def lobby(pace_s, source=None):
    white, black = make_version(source=source), make_version()
    sides = Side(white, None, pace_s), Side(black, None, pace_s)
    entry = white.entry
    return create_game(*sides, kind="lobby", rules=entry.rule_set(), created_by=entry.entrant.user)

def plies(game):
    keep_watching(game)
    return Game.objects.get(pk=game.pk).plies

def starts():
    game = lobby(None)
    version = upload_to_league(make_user(), "chess", zip_upload())
    began = time.monotonic()
    wait(lambda: len(Version.objects.get(pk=version.pk).progress) > 2)
    check_s = time.monotonic() - began
    wait(lambda: plies(game))
    stored = Game.objects.get(pk=game.pk)
    first_move_ms = stored.events.filter(kind="move").order_by("number").first().data["at_ms"]
    wait(lambda: Version.objects.get(pk=version.pk).checked_at and Game.objects.get(pk=game.pk).is_over)
    return first_move_ms / 1000 - stored.created_at.timestamp(), check_s

starts()
idle = starts()
shiri = start_game(make_version().entry.entrant.user, Terms("chess", "black", 5, 1, 2, 3))
wait(lambda: plies(shiri) > 1)
restarter = lobby(None, "import os, time\\ntime.sleep(100)\\ndef get_move(fen, ms): os._exit(1)")
games = [shiri, *(lobby(3) for _ in range(10))]
wait(lambda: all(plies(game) > 3 for game in games))
running = Game.objects.filter(status="running").count()
busy = starts()
failures = sum(len(view_of(Game.objects.get(pk=game.pk), None).failures) for game in games)
result = {"idle": idle, "busy": busy, "running": running, "failures": failures}
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder).start()
        try:
            found = site.run(SCRIPT)
        finally:
            site.stop()
    print(f"{found['running']} games ran at once, with {found['failures']} failures.")
    for name, idle_s, busy_s in zip(
        ("A game's first move", "A check's first game"), found["idle"], found["busy"], strict=True
    ):
        print(f"{name:<22}idle {idle_s:.1f} s, busy {busy_s:.1f} s: {busy_s / idle_s:.1f} times as long")
    return int(max(found["busy"]) > LIMIT_S or found["failures"] > 0)


if __name__ == "__main__":
    sys.exit(main())
