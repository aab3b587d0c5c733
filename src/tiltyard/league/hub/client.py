"""The site's two ways of asking the Hub."""

from collections.abc import Sequence

from django.conf import settings

from tiltyard.faults import PlatformFault
from tiltyard.intake.hub import client as hub
from tiltyard.league.accounts.models import User
from tiltyard.league.hub.models import OwnershipCode

NOT_CONFIGURED = "This site has no Hugging Face account set up, so it cannot read gated repos."


def platform_hub(*, patient: bool = True) -> hub.Hub:
    """The only place that reads the token. A web request is not `patient`: it never waits to retry."""
    config = settings.SITE.hub
    if not config.reads_gated_repos:
        raise PlatformFault(NOT_CONFIGURED)
    return hub.Hub(config.token.get_secret_value(), endpoint=config.endpoint, back_off_s=_pauses(patient))


def anonymous_hub(*, patient: bool = True) -> hub.Hub:
    return hub.Hub(False, endpoint=settings.SITE.hub.endpoint, back_off_s=_pauses(patient))


def ownership_code(user: User) -> str:
    return OwnershipCode.objects.get_or_create(user=user)[0].code


def _pauses(patient: bool) -> Sequence[float]:
    return hub.BACK_OFF_S if patient else ()
