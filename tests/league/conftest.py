"""Django is set up here rather than for the whole suite, so that the core's tests never load it."""

import os

import django
import pytest

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.league.settings"
django.setup()


@pytest.fixture(autouse=True)
def _fresh_limits_and_files(settings, tmp_path_factory):
    from django.core.cache import cache

    cache.clear()
    settings.DATA_DIR = tmp_path_factory.mktemp("data")
    default = settings.STORAGES["default"]
    options = default["OPTIONS"] | {"location": settings.DATA_DIR / "storage"}
    settings.STORAGES = settings.STORAGES | {"default": default | {"OPTIONS": options}}


@pytest.fixture
def configure(settings):
    """Changes the operator's settings for one test: configure(registration="invitation", limits={...})."""

    def change(**changes):
        values = settings.SITE.model_dump()
        for key, value in changes.items():
            values[key] = values[key] | value if isinstance(value, dict) else value
        settings.SITE = type(settings.SITE).model_validate(values)

    return change


@pytest.fixture
def mailoutbox(mailoutbox, configure):
    """A site with no mail server writes no letters."""
    configure(smtp={"host": "localhost"})
    return mailoutbox


@pytest.fixture(scope="session")
def _site_supervisor():
    from tiltyard.arena.supervisor import Supervisor

    with Supervisor() as supervisor:
        yield supervisor


@pytest.fixture
def worker(_site_supervisor, transactional_db, monkeypatch):
    """Makes this process a worker, so that `run_due_jobs` checks and plays in real sandboxes."""
    from tiltyard.league.jobs.context import this_worker

    monkeypatch.setattr(this_worker, "supervisor", _site_supervisor)
    yield _site_supervisor
    _site_supervisor.pool.discard(lambda parked: True)


@pytest.fixture(scope="session")
def migrated_site(tmp_path_factory):
    """Makes a `Site` that has its tables already, which saves most of a first start."""
    from tests.league.server import Site

    own = tmp_path_factory.getbasetemp()
    whole_run = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    return lambda *arguments, **options: Site(*arguments, **options).migrate(whole_run)


@pytest.fixture
def site(migrated_site, tmp_path):
    with migrated_site(tmp_path) as running:
        yield running
