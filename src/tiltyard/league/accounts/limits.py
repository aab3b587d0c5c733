"""Rate limits, counted in fixed windows in the database, so that all web processes share them."""

import ipaddress
import math
import time

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import Tally


class TooFastError(RefusedError):
    def __init__(self, what: str, wait_s: int) -> None:
        wait = f"{wait_s} seconds" if wait_s < 120 else f"{math.ceil(wait_s / 60)} minutes"
        super().__init__(f"Too many {what}. Try again in {wait}.")
        self.wait_s = wait_s


def spend(what: str, who: object, limit: int, per_s: int, now_s: float | None = None) -> None:
    """Counts one of `what` (a plural, such as "uploads") against `who`, or raises TooFastError.

    The count joins the caller's transaction, so count a guess outside the one that a wrong guess undoes.
    """
    with transaction.atomic():
        tally = Tally.objects.select_for_update().get_or_create(key=_key(what, who))[0]
        now_s = time.time() if now_s is None else now_s
        # A window that ends far ahead means that the clock was set back.
        if not now_s < tally.ends_s <= now_s + 2 * per_s:
            tally.count, tally.ends_s = 0, now_s + per_s
        if tally.count >= limit:
            raise TooFastError(what, math.ceil(tally.ends_s - now_s))
        tally.count += 1
        tally.save()


def refund(what: str, who: object) -> None:
    Tally.objects.filter(key=_key(what, who), count__gt=0).update(count=F("count") - 1)


def forgive(what: str, who: object) -> None:
    Tally.objects.filter(key=_key(what, who)).delete()


def spend_for_request(request: HttpRequest, what: str, limit: int, per_s: int) -> None:
    """`limit` is for one person. Strangers are counted by address, which a crowd may share."""
    if request.user.is_authenticated:
        spend(what, request.user.pk, limit, per_s)
    else:
        spend(what, network_of(request), limit * settings.SITE.limits.people_per_address, per_s)


def network_of(request: HttpRequest) -> str:
    """One subscriber has a whole /64 of IPv6."""
    address: str = request.META.get("REMOTE_ADDR", "")
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def _key(what: str, who: object) -> str:
    """A hash, since `who` may be a name, an address or a mistyped password."""
    return salted_hmac("rate limit", f"{what}:{who}".encode(errors="replace"), algorithm="sha256").hexdigest()
