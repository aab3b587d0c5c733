"""A real site on a small disk of its own."""

import os
import subprocess
from contextlib import suppress

import pytest

from tests.league.factories import PASSWORD
from tests.league.server import Site, post
from tests.support import require


@pytest.fixture
def small_site(tmp_path):
    site = Site(tmp_path, {"TILTYARD_DATABASE_URL": ""}, ["--no-worker"])
    site.data.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "site", site.data]
    if os.geteuid():
        mount = ["sudo", "-n", *mount]
    with suppress(FileNotFoundError):
        subprocess.run(mount, capture_output=True)
    require(site.data.is_mount(), "the right to mount a tmpfs")
    try:
        with site:
            yield site
    finally:
        subprocess.run([*mount[: mount.index("mount")], "umount", "--lazy", site.data], check=True)


@pytest.mark.one_database
def test_a_full_disk_is_named_by_the_pages_and_the_health_check_until_there_is_room(small_site):
    fields = {"username": "ada", "agent_name": "Ada", "country": "GB", "email": "ada@example.org"}
    filler = small_site.data / "filler"
    with small_site.client() as client:
        assert client.get("/healthz").json() == {"status": "ok", "workers": 0, "disk": "low"}
        client.get("/accounts/signup/")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(24 * 2**20))
        refused = post(client, "/accounts/signup/", fields | {"password1": PASSWORD})
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)
        health = client.get("/healthz")
        assert (health.status_code, health.json()) == (503, {"status": "disk full"})
        filler.unlink()
        assert post(client, "/accounts/signup/", fields | {"password1": PASSWORD}).status_code == 302
        assert client.get("/healthz").status_code == 200
        assert client.get("/@/" + "a" * 51_000 + "/").status_code == 414
