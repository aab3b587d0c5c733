import pytest


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """For models and evaluations. Runtimes stay in the usual cache, since building one takes a while."""
    for module in ("analysis.cache", "intake.llm.fetching", "arena.serving.process", "arena.serving.host"):
        monkeypatch.setattr(f"tiltyard.{module}.cache_dir", lambda: tmp_path / "cache")
    return tmp_path / "cache"
