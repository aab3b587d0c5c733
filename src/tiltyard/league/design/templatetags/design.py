"""{% load design %}: the tags that every app's pages use."""

from datetime import datetime
from functools import cache
from typing import Any

from django import template
from django.apps import apps
from django.conf import settings
from django.template.loader import get_template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from tiltyard.league.design import navigation

register = template.Library()

_AGES = ((86_400, "day"), (3_600, "hour"), (60, "minute"))
_RECENT_S = 14 * 86_400
_TONES = {
    "good": ("passed", "scored", "cleared", "confirmed", "won", "yes"),
    "bad": ("failed", "refused", "ruled_out", "disqualified", "lost", "no"),
    "info": ("upcoming", "queued"),
    "live": ("running",),
    "": ("cancelled",),
}


@register.simple_tag
def site_details() -> dict[str, str]:
    """A tag and not a context processor, because the 500 page is rendered without a request."""
    site = settings.SITE
    return {"name": site.site_name, "support": site.support_email, "lobby": site.lobby_label}


@register.simple_tag(takes_context=True)
def menu(context: template.Context, name: str, *arguments: str) -> list[navigation.Item]:
    request = context.get("request")
    return navigation.menu(name, request, *arguments) if request and hasattr(request, "user") else []


@register.inclusion_tag("design/tabs.html", takes_context=True)
def tabs(context: template.Context, name: str, *arguments: str) -> dict[str, Any]:
    return {"name": name, "items": menu(context, name, *arguments)}


@register.simple_tag(takes_context=True)
def extensions(context: template.Context, place: str) -> str:
    """Every app's `APP/extensions/PLACE.html`, so that an app can add to a page that knows nothing of it."""
    return mark_safe("".join(found.render(context) for found in _extensions(place)).strip())


@cache
def _extensions(place: str) -> list[template.Template]:
    found = []
    for app in apps.get_app_configs():
        try:
            found.append(get_template(f"{app.label}/extensions/{place}.html").template)  # type: ignore[attr-defined]
        except template.TemplateDoesNotExist:
            continue
    return found


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return ""
    age_s = (timezone.now() - moment).total_seconds()
    if abs(age_s) >= _RECENT_S:
        return _time(moment, f"{moment.day} {moment:%b %Y}")
    count, unit = next(
        ((int(abs(age_s) // size), unit) for size, unit in _AGES if abs(age_s) >= size), (0, "")
    )
    span = f"{count} {unit}{'s' * (count > 1)}"
    text = "just now" if not count else f"{span} ago" if age_s > 0 else f"in {span}"
    return _time(moment, text)


def _time(moment: datetime, text: str) -> str:
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), text)


@register.filter
def when(moment: datetime | None) -> str:
    """site.js rewrites it in the reader's own time zone."""
    if moment is None:
        return ""
    text = f"{moment:%d %b %Y, %H:%M %Z}".lstrip("0")
    return format_html('<time datetime="{}" data-local>{}</time>', moment.isoformat(timespec="seconds"), text)


@register.filter
def tone(status: str, otherwise: str = "warn") -> str:
    """The colour of a status's badge."""
    return next((colour for colour, statuses in _TONES.items() if status in statuses), otherwise)


@register.filter
def signed(number: float | None) -> str:
    """A change of rating, coloured."""
    if number is None:
        return ""
    change = round(number)
    colour, sign = ("good", "+") if change > 0 else ("bad", "−") if change < 0 else ("muted", "±")
    return format_html('<span class="{}">{}{}</span>', colour, sign, abs(change))
