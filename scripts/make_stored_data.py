"""Writes tests/stored/RELEASE/: a small site, its backup and a record file, which later releases must open.

Run it once for each release, and never again for one that is out.
"""

import importlib.metadata
import os
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))


def fill_site(records):
    """Alice loses to Bob at each game. A third game is still queued."""
    from tests.league.factories import finish, make_game, make_user, make_version, record_for
    from tiltyard.records import jsonl

    alice, bob = make_user("alice", organiser=True), make_user("bob")
    for game_type, ending in (("breakthrough", "flag"), ("chess", "checkmate")):
        versions = make_version(alice, game_type), make_version(bob, game_type)
        game = finish(make_game(*versions), "0-1", ending)
        jsonl.append(records, record_for(game, "0-1", ending))
    make_game(*versions)


def main():
    target = ROOT / "tests" / "stored" / importlib.metadata.version("tiltyard")
    target.mkdir(parents=True, exist_ok=True)
    for old in target.iterdir():
        old.unlink()
    os.environ["TILTYARD_SECRET_KEY"] = "test-data-and-no-secret"
    with tempfile.TemporaryDirectory() as scratch:
        from tiltyard.league.bootstrap import set_up

        data = Path(scratch)
        set_up(data)
        from django.db import connection
        from django.utils import timezone

        from tiltyard.league.operations import marker, owning
        from tiltyard.league.operations.backups import back_up
        from tiltyard.league.serving import migrate

        migrate()
        owning.settle(timezone.now())
        fill_site(target / "games.jsonl")
        back_up(target / "backup.zip")
        connection.close()
        with zipfile.ZipFile(target / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in [
                data / "site.sqlite3",
                data / "storage" / marker.NAME,
                *sorted(data.glob("storage/*/*")),
            ]:
                archive.write(path, path.relative_to(data))


if __name__ == "__main__":
    main()
