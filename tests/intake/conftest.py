import pytest

from tiltyard.intake.store import BundleStore


@pytest.fixture
def store(tmp_path):
    store = BundleStore(tmp_path / "store")
    yield store
    for digest in store.digests():
        store.remove(digest)
