"""The site's id, which is kept in both its database and its storage.

Without it, a folder that is not mounted looks like one that is empty, and another site's bundles like strays.
"""

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from tiltyard.league.identity.models import Site

NAME = "site-id"


def in_storage() -> str:
    """Empty if there is none. Raises OSError."""
    try:
        with default_storage.open(NAME) as file:
            return bytes(file.read(64)).decode(errors="replace").strip()
    except FileNotFoundError:
        return ""


def in_database() -> str:
    """Empty until `tiltyard serve` has made one."""
    return Site.objects.values_list("identity", flat=True).first() or ""


def in_database_of_any_age() -> str:
    return in_database() if Site._meta.db_table in connection.introspection.table_names() else ""


def write(identity: str) -> None:
    default_storage.save(NAME, ContentFile(f"{identity}\n".encode()))


def require() -> None:
    """Raises OSError, as any storage that is away does, unless this one is the database's own."""
    found = in_storage()
    if found != in_database():
        why = "belongs to another database" if found else f"has no {NAME} file, so it may not be mounted"
        raise OSError(f"{storage_place()} {why}.")


def storage_place() -> str:
    s3 = settings.SITE.s3
    if s3.bucket:
        return f"s3://{s3.bucket}/{s3.prefix.strip('/')}" + (f" at {s3.endpoint}" if s3.endpoint else "")
    return default_storage.path("")
