from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from tiltyard.league import disk
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.inbox import COPIES_PER_HOUR, NOTICES_LAST

_NOTICES_PER_PAGE = 30


@signed_in
@require_GET
@never_cache
def inbox(request: SignedIn) -> HttpResponse:
    """What it shows is read from then on."""
    user = request.user
    page = Paginator(user.inbox.select_related("notice"), _NOTICES_PER_PAGE).get_page(request.GET.get("page"))
    if new := [delivery.pk for delivery in page if not delivery.is_read]:
        with disk.unless_full():
            user.inbox.filter(pk__in=new).update(is_read=True)
    context = {
        "page": page,
        "unread": user.unread_notices(),
        "has_mail": bool(settings.SITE.smtp.host and user.email),
        "days_kept": NOTICES_LAST.days,
        "copies_per_hour": COPIES_PER_HOUR,
    }
    return render(request, "accounts/inbox.html", context)


@signed_in
@require_POST
def choose_copies(request: SignedIn) -> HttpResponse:
    request.user.gets_copies = request.POST.get("copies") == "on"
    request.user.save(update_fields=["gets_copies"])
    messages.success(request, f"Copies by email are {'on' if request.user.gets_copies else 'off'}.")
    return redirect("accounts:inbox")
