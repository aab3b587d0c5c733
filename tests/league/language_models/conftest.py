import pytest

from tests.hub_standin import PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tests.model_standin import server_toml
from tiltyard.intake.hub import client as hub_client


@pytest.fixture
def hub(configure, settings, monkeypatch, tmp_path):
    monkeypatch.setattr(hub_client, "BACK_OFF_S", ())
    for module in ("intake.llm.fetching", "arena.serving.process", "arena.serving.host"):
        monkeypatch.setattr(f"tiltyard.{module}.cache_dir", lambda: tmp_path)
    (settings.DATA_DIR / "server.toml").write_text(server_toml(models_at_once=1, concurrency=2))
    with StandInHub() as standin:
        account = {"endpoint": standin.url, "account": PLATFORM_ACCOUNT, "token": PLATFORM_TOKEN}
        configure(hub=account, model_server="server.toml")
        yield standin
