from typing import Any

from django import template
from django.conf import settings

from tiltyard.league.hub import guests

register = template.Library()


@register.simple_tag
def hub_details() -> dict[str, Any]:
    """The settings that a page may show, which leaves out the secrets."""
    config = settings.SITE.hub
    return {
        "account": config.account,
        "address": config.endpoint,
        "reads_gated_repos": config.reads_gated_repos,
        "takes_guests": guests.are_welcome(),
    }
