from django import template
from django.utils import timezone

from tiltyard.league.jobs.models import Worker
from tiltyard.league.play import controls

register = template.Library()
register.filter("may_stop", controls.may_stop)


@register.simple_tag
def sandbox_refusal() -> str:
    """Why no worker runs entrants' code, or nothing if one does."""
    refusals = list(Worker.objects.alive(timezone.now()).values_list("refusal", flat=True))
    return refusals[0] if refusals and all(refusals) else ""
