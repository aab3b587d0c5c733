"""The server's half of refresh.js. A live page is kept current by asking for that same page again."""

import time
from zlib import crc32

from django.http import HttpRequest, HttpResponse

# Its value is the page's `refresh_stamp`, or empty.
HEADER = "X-Refresh"
# What a stamp does not cover, such as the header and "3 minutes ago", is at most this late.
_STAMP_LASTS_S = 60


def is_refresh(request: HttpRequest) -> bool:
    return HEADER in request.headers


def stamp_of(request: HttpRequest, *facts: object) -> str:
    """For a page that is costly to draw. Take it before reading what the page shows."""
    return str(crc32(repr((request.user.pk, time.time() // _STAMP_LASTS_S, facts)).encode()))


def unchanged(request: HttpRequest, stamp: str) -> HttpResponse | None:
    """The answer to a refresh, if there is nothing new."""
    return HttpResponse(status=204) if request.headers.get(HEADER) == stamp else None


def send_on(url: str) -> HttpResponse:
    """The answer to a refresh that takes the reader to another page."""
    return HttpResponse(status=204, headers={"Location": url})
