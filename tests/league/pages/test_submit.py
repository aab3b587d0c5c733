"""`tiltyard submit`, against a real site."""

import os
import socket
import subprocess

import pytest

from tests.league.factories import ZIP_AGENT, zip_bytes
from tests.league.server import Site
from tests.support import tiltyard, write_files
from tiltyard.cli.site_client import SiteClient
from tiltyard.faults import InputError, PlatformFault

MAKE_TOKEN = """
from tiltyard.league.api.tokens import create_token
result = create_token(make_user("ada"), "test")
"""


@pytest.mark.slow
def test_it_uploads_follows_the_check_and_exits_with_the_verdict(site, tmp_path):
    token = site.run(MAKE_TOKEN)

    def submit(path, token=token):
        done = tiltyard("submit", path, env=os.environ | {"TILTYARD_SITE": site.url, "TILTYARD_TOKEN": token})
        return done.returncode, done.stdout + done.stderr

    good = write_files(tmp_path / "good", {"agent.py": ZIP_AGENT, ".env": "SECRET=1"})
    status, said = submit(good)
    assert (status, "Version 1 passed" in said) == (0, True), said

    broken = tmp_path / "broken.zip"
    broken.write_bytes(zip_bytes({"agent.py": "def get_move(fen, time_left_ms):\n    return 1 // 0"}))
    status, said = submit(broken)
    assert (status, "ZeroDivisionError" in said) == (1, True), said

    status, said = submit(write_files(tmp_path / "native", {"agent.py": ZIP_AGENT, "engine": b"\x7fELF"}))
    assert (status, "native binary" in said, "Uploading" in said) == (1, True, False), said
    status, said = submit(good / "agent.py")
    assert (status, "not a zip" in said) == (1, True), said
    status, said = submit(good, "tilt_wrong")
    assert (status, "unknown or revoked" in said, "Uploading" in said) == (2, True, False), said


@pytest.mark.slow
def test_nothing_larger_than_the_site_takes_is_sent(tmp_path):
    repo = write_files(tmp_path / "repo", {"agent.py": ZIP_AGENT, "runs/1.pt": os.urandom(2 * 2**20)})
    subprocess.run(["git", "init", "-q"], cwd=repo, check=True)
    with Site(tmp_path, {"TILTYARD_LIMITS_UPLOAD_MB": "1"}) as site:
        arguments = ("submit", repo, "--site", site.url, "--token", site.run(MAKE_TOKEN), "--no-wait")
        refused = tiltyard(*arguments)
        (repo / ".gitignore").write_text("runs/")
        sent = tiltyard(*arguments)
    assert (refused.returncode, refused.stdout, 'exclude = ["/runs/"]' in refused.stderr) == (1, "", True)
    assert (sent.returncode, "runs/ (2 MB) is over the limit" in sent.stderr) == (0, True), sent.stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" League.example.org ", "https://league.example.org"),
        ("https://league.example.org:8443/games/3/?x", "https://league.example.org:8443"),
        ("localhost:8000", "http://localhost:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
    ],
)
def test_an_address_is_taken_as_people_type_it(typed, meant):
    with SiteClient(typed, "tilt_x") as client:
        assert client.address == meant


@pytest.mark.parametrize(
    ("address", "token", "words"),
    [
        ("http://league.example.org", "tilt_x", "in the clear"),
        ("ftp://league.example.org", "tilt_x", "write an address"),
        ("localhost:99999", "tilt_x", "write an address"),
        ("", "tilt_x", "write an address"),
        ("localhost", " ", "settings/tokens"),
        ("localhost", "tilt_…", "settings/tokens"),
    ],
)
def test_a_bad_address_or_token_is_refused_before_anything_is_sent(address, token, words):
    with pytest.raises(InputError, match=words):
        SiteClient(address, token)


def test_a_site_that_is_down_is_a_platform_fault():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        client = SiteClient(f"127.0.0.1:{unanswered.getsockname()[1]}", "tilt_x")
        with client, pytest.raises(PlatformFault, match="does not answer"):
            client.call("GET", "/me")
