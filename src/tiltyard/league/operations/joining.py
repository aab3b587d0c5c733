"""What a worker makes sure of before it takes a site's work."""

from typing import Any

from django.conf import settings

from tiltyard.faults import InputError
from tiltyard.league import database
from tiltyard.league.entries.models import site_rules
from tiltyard.league.identity import marker
from tiltyard.league.identity.models import Site
from tiltyard.league.operations import owning
from tiltyard.league.operations.tables import applied_migrations

_RULE_SETTINGS = ("league_rules", "guest_rules")


def require_site() -> None:
    database.require_reachable()
    if applied_migrations() and not database.is_up_to_date():
        raise InputError("This Tiltyard is newer than the site's. Upgrade and start `tiltyard serve` first.")
    identity = marker.in_database_of_any_age()
    if not identity:
        raise InputError(
            "There is no site in this database. Set database_url, or --data, as the site has it, "
            "and start `tiltyard serve` first."
        )
    with owning.reaching_storage():
        found = marker.in_storage()
    if found != identity:
        problem = (
            "This worker's storage belongs to another database."
            if found
            else "The site's bundles are not in this worker's storage."
        )
        raise InputError(
            f"{problem} Set database_url, and storage_dir or s3, as the site has them.\n{owning.places()}"
        )
    if difference := rules_difference():
        raise InputError(difference)


def publish_rules() -> None:
    """Each machine reads a rule set's file for itself, so the web process says what it read."""
    Site.objects.update(rules={setting: _own_rules(setting) for setting in _RULE_SETTINGS})


def rules_difference() -> str:
    """Empty if this process judges by the site's rules."""
    published = Site.objects.values_list("rules", flat=True).first() or {}
    for setting in _RULE_SETTINGS:
        own = _own_rules(setting)
        if keys := [key for key, value in published.get(setting, {}).items() if own.get(key) != value]:
            return f"This worker's {setting} differ from the site's, in {', '.join(keys)}. {_fix(setting)}"
    return ""


def _own_rules(setting: str) -> dict[str, Any]:
    try:
        return site_rules(getattr(settings.SITE, setting)).model_dump(mode="json")
    except InputError as error:
        raise InputError(f"{setting}: {error} {_fix(setting)}") from None


def _fix(setting: str) -> str:
    return f"Set {setting} as the site has it, and copy any file that it names into {settings.DATA_DIR}."
