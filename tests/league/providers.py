"""An OpenID Connect server on loopback, and a stand-in for GitHub."""

import contextlib
import threading

import flask
import httpx
import pytest
from oidc_provider_mock import run_server_in_thread
from werkzeug.serving import make_server


class OpenIdServer:
    def __init__(self, server):
        self.url = f"http://127.0.0.1:{server.server_port}"
        self.settings = {"issuer": self.url, "client_id": "tiltyard", "client_secret": "not-secret"}

    def add(self, sub, **claims):
        claims = {"email": f"{sub}@example.org", "email_verified": True, "preferred_username": sub} | claims
        httpx.put(f"{self.url}/users/{sub}", json=claims).raise_for_status()


@contextlib.contextmanager
def open_id_server():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        # It otherwise insists on HTTPS.
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield OpenIdServer(server)


@contextlib.contextmanager
def github(emails):
    """Yields its address. Its one user is "octo", who has the addresses that `emails` then holds."""
    app = flask.Flask(__name__)
    app.add_url_rule("/token", "token", lambda: {"access_token": "granted"}, methods=["POST"])
    app.add_url_rule("/user", "user", lambda: {"id": 583, "login": "octo", "email": None})
    app.add_url_rule("/user/emails", "emails", lambda: emails)
    server = make_server("127.0.0.1", 0, app)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
