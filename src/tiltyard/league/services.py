"""Django's settings for PostgreSQL and S3, whose drivers are optional."""

from importlib.util import find_spec
from typing import Any

from tiltyard.faults import InputError
from tiltyard.league.config import S3, SiteConfig

# Either end gives up on a peer that has been cut off, so that no thread and no lock waits for ever.
_PATIENCE = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "options": "-c tcp_keepalives_idle=20 -c tcp_keepalives_interval=5 -c tcp_user_timeout=30000"
    " -c idle_in_transaction_session_timeout=10min",
}


def postgresql(site: SiteConfig) -> dict[str, Any]:
    _require("database_url", "postgresql", "psycopg", "psycopg_pool")
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    url = site.database_url.get_secret_value()
    try:
        parts = conninfo_to_dict(url) if url.startswith(("postgresql://", "postgres://")) else {}
    except ProgrammingError:
        parts = {}
    if not parts.get("dbname"):
        # Not the driver's own message, which quotes the password.
        raise InputError("database_url: write postgresql://USER:PASSWORD@HOST/DATABASE, percent-encoded.")
    names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    address = {name: parts.pop(key, "") for name, key in names.items()}
    # The pool's own reconnection backs off for minutes. Giving up soon lets each request try afresh.
    pool = {"min_size": 2, "max_size": site.database_connections, "timeout": 15, "reconnect_timeout": 2}
    return {
        "ENGINE": "django.db.backends.postgresql",
        **address,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {**_PATIENCE, "application_name": "tiltyard", **parts, "pool": pool | {"max_idle": 60}},
    }


def s3(bucket: S3) -> dict[str, Any]:
    _require("s3.bucket", "s3", "storages", "boto3")
    return {
        "BACKEND": "tiltyard.league.s3.Storage",
        "OPTIONS": {
            "bucket_name": bucket.bucket,
            "location": bucket.prefix.strip("/"),
            "endpoint_url": bucket.endpoint or None,
            "region_name": bucket.region or None,
            "access_key": bucket.access_key or None,
            "secret_key": bucket.secret_key.get_secret_value() or None,
        },
    }


def _require(setting: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f'{setting} needs a driver. In the clone, run `pip install -c constraints.txt ".[{extra}]"`.'
        )
