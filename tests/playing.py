"""Agents written in a test, and real games between them."""

import json
import textwrap
import uuid

import psutil

from tests.support import write_files
from tiltyard.games import Colour, get_game
from tiltyard.intake.admit import admit
from tiltyard.intake.resolve import house_agent
from tiltyard.intake.store import BundleStore
from tiltyard.players.base import NewGame, Request, Seat
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules

SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"]
# Knights go out and back until the game is drawn by repetition, after eight plies.
SHUFFLER = f"""
def shuffle(fen):
    fields = fen.split()
    return {SHUFFLE}[(2 * int(fields[5]) - 2 + (fields[1] == "b")) % 4]
"""


class Arena:
    def __init__(self, supervisor, folder):
        self.supervisor = supervisor
        self.folder = folder
        self.store = BundleStore(folder / "store")

    def agent(self, source, files=None, game="chess", data=None, entry="agent.py"):
        """`shuffle(fen)` is defined for it."""
        folder = self.folder / f"agent-{uuid.uuid4().hex[:8]}"
        write_files(folder, {entry: SHUFFLER + textwrap.dedent(source), **(files or {})})
        data_folder = data and write_files(folder.with_suffix(".data"), data)
        return admit(folder, load_rules("chessathon"), get_game(game), self.store, data=data_folder)

    def shuffler(self, setup="", each_move="pass", files=None):
        body = textwrap.indent(textwrap.dedent(each_move), "    ")
        source = (
            f"{textwrap.dedent(setup)}\ndef get_move(fen, time_left_ms):\n{body}\n    return shuffle(fen)\n"
        )
        return self.agent(source, files)

    def spec(self, white, black=None, rules="chessathon", game="chess", snapshot=False, **options):
        fields = {name: options.pop(name) for name in ("start_fen", "rated", "seed") if name in options}
        rule_set = load_rules(rules).changed(**options)
        agents = [house_agent(a) if isinstance(a, str) else a for a in (white, black or self.shuffler())]
        return GameSpec(game, *(Seat(a, rule_set, snapshot=snapshot) for a in agents), rule_set, **fields)

    def play(self, *agents, **options):
        return self.supervisor.play(self.spec(*agents, **options))

    def probe(self, source, files=None, **changes):
        """What `probe()` returns inside a sandbox. `attempt(action)` gives the name of its errno, or "ok"."""
        agent = self.agent(_PROBING + textwrap.dedent(source), files)
        with self.supervisor.player(
            Seat(agent, load_rules("chessathon").changed(**changes)), "chess"
        ) as player:
            return json.loads(ask(player))


_PROBING = """
import errno, json, os, sys

def attempt(action):
    try:
        action()
    except OSError as error:
        return errno.errorcode.get(error.errno, "failed")
    return "ok"

def get_move(fen, time_left_ms):
    return json.dumps(probe())
"""


def ask(player):
    fen = get_game("chess").start_fen
    try:
        player.new_game(NewGame("chess", fen, Colour.WHITE, 0))
        return player.move(Request(fen, Colour.WHITE, (), 120_000, 120_000, 0, None, 120)).move
    finally:
        print(player.all_output())


def marker():
    """A number of seconds for `sleep`, by which the test can know its own process."""
    return f"1000.{uuid.uuid4().int % 10**12}"


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or [])]
