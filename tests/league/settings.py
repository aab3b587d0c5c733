"""The site's settings for tests that run in this process."""

import atexit
import shutil
import tempfile
from pathlib import Path

from tests.services import database_settings
from tiltyard.league import services
from tiltyard.league.config import SiteConfig
from tiltyard.league.settings import *  # noqa: F403
from tiltyard.league.settings import DATABASES, STORAGES

DATA_DIR = Path(tempfile.mkdtemp(prefix="tiltyard-test-"))
atexit.register(shutil.rmtree, DATA_DIR, ignore_errors=True)

# A file, as in production: threads see each other's commits and wait for each other's locks.
if _url := database_settings()["TILTYARD_DATABASE_URL"]:
    DATABASES["default"] = services.postgresql(SiteConfig(database_url=_url, database_connections=40))
else:
    DATABASES["default"] |= {"NAME": DATA_DIR / "unused.sqlite3", "TEST": {"NAME": DATA_DIR / "site.sqlite3"}}
STORAGES["default"]["OPTIONS"]["location"] = DATA_DIR / "storage"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
