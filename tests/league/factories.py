"""Rows for tests, made through the site's own functions but without a sandbox."""

import io
import itertools
import textwrap
import zipfile
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tiltyard.games import Result, Termination, get_game
from tiltyard.intake.agent import Agent
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.bundles import local_store
from tiltyard.league.entries.entering import league_entry
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import add_version, record_check
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import record_result
from tiltyard.records.game import GameRecord, MoveRecord

PASSWORD = "tilting-at-windmills"
FOOLS_MATE = ("f2f3", "e7e5", "g2g4", "d8h4")
ZIP_AGENT = """
    import chess

    def get_move(fen, time_left_ms):
        print("thinking about", fen)
        board = chess.Board(fen)
        return max(board.legal_moves, key=lambda m: (board.is_capture(m), hash((fen, m.uci())))).uci()
"""
BREAKTHROUGH_CHAMPION = """
    def load(ctx):
        return None

    def get_move(state, fen, player):
        rows = ["".join("." * int(c) if c.isdigit() else c for c in row) for row in fen.split()[0].split("/")]
        own, step = ("W", -1) if player == "w" else ("B", 1)
        for row in range(8) if player == "w" else range(7, -1, -1):
            for file in range(8):
                for to in (file - 1, file + 1):
                    if rows[row][file] == own and 0 <= to < 8 and rows[row + step][to] != own:
                        return f"{'abcdefgh'[file]}{8 - row}{'abcdefgh'[to]}{8 - row - step}"
"""
_numbers = itertools.count(1)


def make_user(username=None, *, organiser=False, guest=False, **fields):
    username = username or f"user{next(_numbers)}"
    fields = {"agent_name": f"{username}-bot", "country": "NZ", "email": f"{username}@example.org"} | fields
    return User.objects.create_user(
        username, password=PASSWORD, is_staff=organiser, is_superuser=organiser, is_guest=guest, **fields
    )


def zip_bytes(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else textwrap.dedent(content))
    return packed.getvalue()


def zip_upload(files=None, name="agent.zip"):
    return SimpleUploadedFile(name, zip_bytes(files or {"agent.py": ZIP_AGENT}), "application/zip")


def make_version(user=None, game_type="chess", *, entry=None, source=None, status=Version.Status.PASSED):
    """A version with real files, whose check is taken as done. A Breakthrough one is a champion."""
    entry = entry or league_entry(user or make_user(), game_type)
    contract, usual = (
        ("zip", ZIP_AGENT) if entry.game_type == "chess" else ("champion", BREAKTHROUGH_CHAMPION)
    )
    text = textwrap.dedent(source or f"{usual}\n    # {next(_numbers)}\n")
    code = local_store().add({"agent.py": text.encode()})
    agent = Agent(name=entry.name, contract=contract, code=code, modules=("agent.py",))
    version = add_version(entry, agent, source="upload", origin={"file": "agent.zip"}, check=False)
    record_check(version, status, log="the agent's own log")
    return version


def make_game(white=None, black=None, *, kind=Game.Kind.LOBBY, rated=True, rules=None, **options):
    """A queued game between two versions."""
    white = white or make_version()
    black = black or make_version(game_type=white.entry.game_type)
    rules = rules or white.entry.rule_set()
    rated = rated and kind not in (Game.Kind.HOUSE, Game.Kind.PRACTICE)
    return create_game(Side(white), Side(black), kind=kind, rules=rules, rated=rated, **options)


def keep_watching(*games):
    """So that each move is written as it is played. Returns the first."""
    until = timezone.now() + timedelta(hours=1)
    Game.objects.filter(pk__in=[game.pk for game in games]).update(watched_until=until)
    return games[0]


def record_for(game, result="0-1", termination="checkmate", moves=None):
    """Each move printed "output of MOVE"."""
    moves = moves if moves is not None else FOOLS_MATE if game.game_type == "chess" else ("a2a3", "h7h6")
    return GameRecord(
        game=game.game_type,
        white=game.white.name,
        black=game.black.name,
        start_fen=game.start_fen or get_game(game.game_type).start_fen,
        result=Result(result),
        termination=Termination(termination),
        reason="A scripted ending.",
        moves=[MoveRecord(uci=uci, ms=100, clock_ms=60_000, output=f"output of {uci}") for uci in moves],
        rules=game.rules.rule_set,
    )


def finish(game, result="0-1", termination="checkmate", moves=None, now=None):
    """Ends the game as its worker would. With termination="cancelled", that is a platform fault."""
    game.refresh_from_db()
    record_result(game.pk, game.attempt, record_for(game, result, termination, moves), now)
    game.refresh_from_db()
    return game
