"""Rate limits, counted in fixed windows in the web process's cache."""

import math
import threading
import time

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest

from tiltyard.faults import RefusedError

_counting = threading.Lock()


class TooFastError(RefusedError):
    def __init__(self, what: str, wait_s: int) -> None:
        wait = f"{wait_s} seconds" if wait_s < 120 else f"{math.ceil(wait_s / 60)} minutes"
        super().__init__(f"Too many {what}. Try again in {wait}.")
        self.wait_s = wait_s


def spend(what: str, who: object, limit: int, per_s: int, now_s: float | None = None) -> None:
    """Counts one of `what` (a plural, such as "uploads") against `who`, or raises TooFastError."""
    now_s = time.time() if now_s is None else now_s
    key = f"rate:{what}:{who}".replace(" ", "-")
    with _counting:
        count, ends_s = cache.get(key, (0, now_s))
        if now_s >= ends_s:
            count, ends_s = 0, now_s + per_s
        cache.set(key, (count + 1, ends_s), per_s)
    if count >= limit:
        raise TooFastError(what, math.ceil(ends_s - now_s))


def spend_for_request(request: HttpRequest, what: str, limit: int, per_s: int) -> None:
    """`limit` is for one person. Strangers are counted by address, which a crowd may share."""
    if request.user.is_authenticated:
        spend(what, request.user.pk, limit, per_s)
    else:
        spend(what, request.META.get("REMOTE_ADDR"), limit * settings.SITE.limits.people_per_address, per_s)
