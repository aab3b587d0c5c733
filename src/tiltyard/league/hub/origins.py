"""Where a version's files came from."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tiltyard.league.entries.models import Version
from tiltyard.players.champion import CONTRACT as CHAMPION


class Origin(BaseModel):
    """Stored as a Version's `origin`, without its defaults. A deleted account's is erased."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    model_repo: str
    model_sha: str
    data_repo: str = ""
    data_sha: str = ""
    # A guest's repo is read without the site's token, and checked under a guest's limits.
    guest: bool = False

    def has_model_of(self, other: "Origin | None") -> bool:
        return other is not None and (self.model_repo, self.model_sha) == (other.model_repo, other.model_sha)


def origin_of(version: Version | None) -> Origin | None:
    """None for anything but a champion from a repo. A language model comes from the Hub too."""
    if version is None or version.source != Version.Source.HUB or version.contract != CHAMPION.name:
        return None
    return Origin.model_validate(version.origin) if version.origin else None
