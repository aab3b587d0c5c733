import hmac
import sys

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django.views.defaults import server_error
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tiltyard.files import MB
from tiltyard.league import disk
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.operations import metrics, status

_ROWS = 30
_DISK_FULL = (
    "The site's disk is full, so it can save nothing for now. Tell an organiser, and try again later."
)


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Whether this web process can serve. A site with no worker still can, so that is only reported."""
    if disk.is_full():
        return JsonResponse({"status": "disk full"}, status=503)
    try:
        workers = Worker.objects.alive(timezone.now()).filter(fed_by=None).count()
    except Error:
        return JsonResponse({"status": "no database"}, status=503)
    is_low = disk.free_bytes() < settings.SITE.limits.free_disk_mb * MB
    return JsonResponse({"status": "ok", "workers": workers} | ({"disk": "low"} if is_low else {}))


def failure(request: HttpRequest) -> HttpResponse:
    """Answers for any exception, a middleware's too, and so asks nothing of the database."""
    is_full = disk.note_failure(sys.exception())
    if request.path.startswith("/api/"):
        detail = _DISK_FULL if is_full else "The site failed, and has logged why. Try again in a moment."
        return JsonResponse({"detail": detail}, status=507 if is_full else 500)
    if is_full:
        return HttpResponse(
            render_to_string("operations/disk_full.html", {"message": _DISK_FULL}), status=507
        )
    return server_error(request)


@require_safe
@never_cache
def scrape(request: HttpRequest) -> HttpResponse:
    token = settings.SITE.metrics_token.get_secret_value()
    given = request.headers.get("Authorization", "")
    if (
        not (token and hmac.compare_digest(given.encode(), f"Bearer {token}".encode()))
        and not request.user.is_staff
    ):
        advice = "Set metrics_token, and send it as `Authorization: Bearer TOKEN`.\n"
        return HttpResponse(advice, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(metrics.exposition(timezone.now()), CONTENT_TYPE_PLAIN_0_0_4)


@require_safe
@never_cache
@login_required
def page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_staff:
        raise PermissionDenied("Only organisers see the site's status.")
    now = timezone.now()
    workers = status.workers(now)
    alive = [worker for worker in workers if worker.is_alive]
    context = {
        "workers": workers,
        "alive": len(alive),
        "cores": sum(worker.worker.cores for worker in alive),
        "busy_cores": sum(worker.busy_cores for worker in alive),
        "nodes": status.nodes(workers),
        "speed_warnings": status.speed_warnings(now, workers),
        "queues": status.queues(now, workers),
        "games": status.recent_games(now),
        "faults": status.faults()[:_ROWS],
        "failing": Job.objects.exclude(last_error="").order_by("due_at")[:_ROWS],
        "database": connection.display_name,
        "storage": "S3" if settings.SITE.s3.bucket else "a folder",
    }
    return render(request, "operations/status.html", context)
