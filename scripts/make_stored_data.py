"""Writes tests/stored/RELEASE/: all that a user of this release could have stored, for later ones to open.

Run it once for each release, and never again for one that is out. It plays real games, and needs gcc.
"""

import contextlib
import importlib.metadata
import json
import os
import shutil
import socket
import sys
import tempfile
import zipfile
from datetime import timedelta
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.support import tiltyard, write_files  # noqa: E402

GAME = (ROOT / "tests/games/files/tricks.py").read_text()
RULES = """
    format = 1
    extends = "agl"
    name = "Club"
    clock = "60+1"
    build_limit_s = 60
"""
COMPETITION = """
    format = 1
    name = "The Cup"
    game = "tricks"
    visibility = "private"

    [limits]
    clock = "10+0.1"
    ponder = false

    [entry]
    contracts = ["zip", "program"]
    languages = ["python", "c"]

    [[stages]]
    format = "gauntlet"
    opponents = ["house:random", "staff"]
    games = 1
    pass_mark = 0

    [[stages]]
    format = "round-robin"
    games_per_pairing = 2
"""
BOT = {
    "agent.py": """
        CARD = 0

        def choose_move(turn):
            return turn.legal_moves[CARD % len(turn.legal_moves)]
    """,
    "agent.toml": 'include = ["*.py"]\nexclude = ["training/"]\n',
    "training/train.py": "# Never shipped.\n",
}
ENGINE = {
    "agent.toml": 'language = "c"\nbuild = "gcc -o engine play.c"\nrun = "./engine"\nexclude = ["engine"]\n',
    "play.c": r"""
        #include <stdio.h>
        #include <string.h>

        int main(void) {
            char line[256], move[256] = "ready\n";
            do {
                fputs(move, stdout);
                fflush(stdout);
                while (fgets(line, sizeof line, stdin) && strcmp(line, "go\n"))
                    if (!strncmp(line, "move ", 5)) strcpy(move, line + 5);
            } while (!feof(stdin));
        }
    """,
}
STAFF = {"agent.py": "def choose_move(turn):\n    return turn.legal_moves[0]\n"}
TOOLCHAIN = """
    title = "Perl"
    entries = ["main.pl"]
    suffixes = [".pl"]
    program = "perl"
    version = "-e print($^V)"
    install = "Install Perl."
    folders = ["/usr/lib/*/perl*", "/usr/share/perl*"]
    build = "perl -c main.pl"
    run = "perl main.pl"
    runs_on_toolchain = true
"""
# By the record file that each writes. A later release must be able to resume them.
COMMANDS = {
    "match.jsonl": "match bot,CARD=1 engine --game tricks.py --rules club.toml --jsonl match.jsonl",
    "tournament/games.jsonl": "tournament bot engine staff --competition cup.toml",
    "tune.jsonl": "tune bot --game tricks.py --rules club.toml --vary CARD=0..4 --games 4",
    "suite.jsonl": "suite house:greedy mate.epd",
}


def fill_home(home):
    """What people keep for the command line. Returns the files."""
    files = {
        "tricks.py": GAME,
        "club.toml": RULES,
        "cup.toml": COMPETITION.replace('"tricks"', '"tricks.py"'),
        "mate.epd": "7k/8/6K1/8/8/8/8/R7 w - - bm Ra8#;",
        "toolchains/perl.toml": TOOLCHAIN,
        "commands.json": json.dumps(COMMANDS),
    }
    for folder, own in (("bot", BOT), ("engine", ENGINE), ("staff", STAFF)):
        files |= {f"{folder}/{name}": text for name, text in own.items()}
    write_files(home, files)
    for command in COMMANDS.values():
        done = tiltyard(*command.split(), cwd=home)
        assert done.returncode == 0, done.stdout + done.stderr
    return [home / name for name in (*files, *COMMANDS)]


def fill_league(records):
    """Alice loses to Bob at each game. A third game is still queued."""
    from tests.league.factories import finish, make_game, make_user, make_version, record_for
    from tiltyard.records import jsonl

    alice, bob = make_user("alice", organiser=True), make_user("bob")
    for game_type, ending in (("breakthrough", "flag"), ("chess", "checkmate")):
        versions = make_version(alice, game_type), make_version(bob, game_type)
        game = finish(make_game(*versions), "0-1", ending)
        jsonl.append(records, record_for(game, "0-1", ending))
    make_game(*versions)
    return alice


def hold_competition(organiser):
    """Both teams have passed the gauntlet, and the two games of the round robin are queued."""
    from django.utils import timezone

    from tests.league.factories import make_user, zip_upload
    from tiltyard.arena.supervisor import Supervisor
    from tiltyard.league.catalogue import scanning
    from tiltyard.league.events import director, organising, references, registration, roster, submissions
    from tiltyard.league.jobs import Queue
    from tiltyard.league.jobs.context import this_worker
    from tiltyard.league.jobs.models import Job
    from tiltyard.league.jobs.running import run_due_jobs, run_job

    scanning.scan()
    league_jobs = list(Job.objects.values_list("pk", flat=True))
    start = timezone.now()
    before = start - timedelta(minutes=1)
    event = organising.create_event(organiser, "cup", f"start = {start.isoformat()}\n{COMPETITION}", before)
    roster.replace(event, organiser, "Email,ID\ncarol@example.org,007\ndave@example.org,008", before)
    references.upload(event, organiser, "staff", zip_upload(STAFF), before)
    for name, files in (("carol", BOT), ("dave", ENGINE)):
        user = make_user(name)
        registration.join(event, user, before, rules_version=event.rules_version)
        submissions.upload(event, user, zip_upload(files), before)
    with Supervisor() as this_worker.supervisor:
        run_due_jobs(queues=[Queue.VALIDATION])
        director.advance(event.pk, timezone.now())
        while event.stages.count() < 2:
            job = Job.objects.exclude(pk__in=league_jobs).filter(queue=Queue.GAMES).earliest("pk")
            run_job(job.pk, job.delivery)
            director.advance(event.pk, timezone.now())


def fill_site(data, target):
    """Returns the data folder's files."""
    settings = 'format = 1\nsite_name = "The Club"\nleague_rules = "club.toml"\n'
    own = {"tiltyard.toml": settings, "club.toml": RULES, "games/tricks.py": GAME}
    write_files(data, own)
    os.environ["TILTYARD_SECRET_KEY"] = "test-data-and-no-secret"
    from tiltyard.league.bootstrap import set_up

    set_up(data)
    from django.db import connection
    from django.utils import timezone

    from tiltyard.league.identity import marker
    from tiltyard.league.operations import owning
    from tiltyard.league.operations.backups import back_up
    from tiltyard.league.serving import migrate

    migrate()
    owning.settle(timezone.now())
    hold_competition(fill_league(target / "games.jsonl"))
    back_up(target / "backup.zip")
    connection.cursor().execute("VACUUM")
    connection.close()
    names = ["site.sqlite3", f"storage/{marker.NAME}", *own]
    return [*(data / name for name in names), *sorted(data.glob("storage/*/*"))]


def pack(target, folder, paths):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths:
            archive.write(path, path.relative_to(folder))


def require_nothing_local(folder, scratch):
    local = [ROOT, scratch, f"{Path.home()}/", sys.prefix, f'"{socket.gethostname()}"']
    for path in folder.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                found = [each for each in local if str(each).encode() in archive.read(name)]
                assert not found, f"{name} in {path.name} names this machine: {found[0]}"


def main():
    target = ROOT / "tests" / "stored" / importlib.metadata.version("tiltyard")
    with tempfile.TemporaryDirectory() as scratch:
        made, home, data = (Path(scratch, name) for name in ("made", "home", "data"))
        made.mkdir()
        pack(made / "home.zip", home, fill_home(home))
        pack(made / "data.zip", data, fill_site(data, made))
        require_nothing_local(made, scratch)
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(target)
        shutil.copytree(made, target)
    print(f"Wrote {target.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
