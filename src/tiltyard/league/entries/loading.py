"""From a version's row to an agent that can be seated."""

from tiltyard.faults import PlatformFault
from tiltyard.intake.agent import Agent
from tiltyard.league.entries import bundles, hooks, packages
from tiltyard.league.entries.models import Version


def load_agent(version: Version) -> Agent:
    """Brings its bundles to this machine, from the Hub if need be, or raises PlatformFault."""
    if version.pruned_at or not version.contract:
        raise PlatformFault(f"The files of version {version.pk} are not kept.")
    packages.note_requirements(version)
    hooks.loading_version(version)
    digests = (version.code_digest, version.data_digest)
    code, data = (bundles.fetch(digest) if digest else None for digest in digests)
    return Agent.model_validate(version.manifest | {"name": version.entry.name, "code": code, "data": data})
