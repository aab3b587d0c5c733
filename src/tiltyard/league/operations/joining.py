"""What a worker makes sure of before it takes a site's work."""

from django.conf import settings

from tiltyard.faults import InputError, PlatformFault
from tiltyard.league import database
from tiltyard.league.entries.bundles import is_stored
from tiltyard.league.entries.models import Version
from tiltyard.league.operations.tables import applied_migrations

_SAMPLE = 10


def require_site() -> None:
    database.require_reachable()
    if not applied_migrations():
        raise InputError(
            "There is no site in this database. Set database_url, or --data, as the site has it, "
            "and start `tiltyard serve` first."
        )
    if not database.is_up_to_date():
        raise InputError("This Tiltyard is newer than the site's. Upgrade and start `tiltyard serve` first.")
    kept = Version.objects.filter(source="upload", pruned_at=None, status=Version.Status.PASSED)
    digests = list(kept.order_by("-pk").values_list("code_digest", flat=True)[:_SAMPLE])
    try:
        sees_bundles = not digests or any(map(is_stored, digests))
    except OSError as error:
        raise PlatformFault(f"The bundles' storage cannot be reached: {error}") from None
    if not sees_bundles:
        fix = (
            "the site's s3 settings"
            if settings.SITE.s3.bucket
            else "storage_dir to the site's folder, or use S3"
        )
        raise InputError(f"The site's bundles are not in this worker's storage. Set {fix}.")
