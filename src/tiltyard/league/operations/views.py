import hmac

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.operations import metrics, status

_ROWS = 30


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Whether this web process can serve. A site with no worker still can, so that is only reported."""
    try:
        workers = Worker.objects.alive(timezone.now()).count()
    except Error:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok", "workers": workers})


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
        "queues": status.queues(now, workers),
        "games": status.recent_games(now),
        "faults": status.faults()[:_ROWS],
        "failing": Job.objects.exclude(last_error="").order_by("due_at")[:_ROWS],
        "database": connection.display_name,
        "storage": "S3" if settings.SITE.s3.bucket else "a folder",
    }
    return render(request, "operations/status.html", context)
