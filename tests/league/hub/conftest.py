import pytest

from tests.hub_standin import CLIENT_ID, CLIENT_SECRET, PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tiltyard.intake.hub import client as hub_client
from tiltyard.league.jobs.context import this_worker


@pytest.fixture
def hub(db, configure, monkeypatch, _site_supervisor):
    """A stand-in Hub that the site is set up for, with this process as the site's worker."""
    monkeypatch.setattr(hub_client, "BACK_OFF_S", (0,))
    monkeypatch.setattr(this_worker, "supervisor", _site_supervisor)
    with StandInHub() as server:
        account = {"account": PLATFORM_ACCOUNT, "token": PLATFORM_TOKEN, "endpoint": server.url}
        configure(hub=account | {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET})
        yield server
    _site_supervisor.pool.discard(lambda parked: True)
