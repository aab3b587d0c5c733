"""Settings that are well formed and still cannot work on this machine, found before anything starts."""

import difflib
import os
import shutil
import sys
from collections.abc import Iterator, Mapping

from django.conf import settings

from tiltyard.arena.serving import load_server
from tiltyard.faults import InputError
from tiltyard.league.config import SiteConfig, variable_names
from tiltyard.league.entries.models import site_rules
from tiltyard.work.cluster.settings import require_ray

_PROGRAMS = {"bubblewrap": "bwrap", "docker": "docker", "podman": "podman"}
_GAPS = ("isolation", "memory", "processes", "cpu share", "suspension", "system calls", "cores")
# Each is of no use without the other.
_PAIRS = (
    ("hub", "account", "token"),
    ("hub", "client_id", "client_secret"),
    ("s3", "access_key", "secret_key"),
)


def require_working_settings(*, plays: bool, serves_models: bool) -> None:
    site: SiteConfig = settings.SITE
    for key in ("league_rules", "guest_rules"):
        try:
            site_rules(getattr(site, key))
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
    if site.cluster:
        require_ray()
    if plays:
        _require_sandbox(site.sandbox or ("bubblewrap" if sys.platform == "linux" else "none"))
    if serves_models and site.model_server:
        try:
            load_server(site.model_server, settings.DATA_DIR)
        except InputError as error:
            raise InputError(f"model_server: {error}") from None


def _require_sandbox(name: str) -> None:
    if name in _PROGRAMS and not shutil.which(_PROGRAMS[name]):
        raise InputError(
            f"sandbox: {name} is not installed on this machine. Install it, or set `sandbox` to another. "
            "`tiltyard serve --no-worker` needs none."
        )


def idle_settings(site: SiteConfig, environment: Mapping[str, str] = os.environ) -> Iterator[str]:
    """A sentence for each that is harmless, and does not do what its writer meant."""
    known = list(variable_names())
    for name in sorted(environment.keys() - known):
        if name.startswith("TILTYARD_") and (meant := difflib.get_close_matches(name, known, 1, 0.9)):
            yield f"{name} is not a setting. Did you mean {meant[0]}?"
    for gap in site.accept_gaps:
        if gap.casefold() not in _GAPS:
            yield f"accept_gaps: no limit is called {gap!r}. `tiltyard doctor` names them."
    for section, *pair in _PAIRS:
        given = {key for key in pair if getattr(getattr(site, section), key)}
        if len(given) == 1:
            yield f"{section}.{pair[0]} and {section}.{pair[1]} work only together, and one is not set."
    if not site.smtp.host and (site.smtp.username or site.smtp.sender):
        yield "smtp.host is not set, so the site sends no mail."
