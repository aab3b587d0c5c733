from collections.abc import Callable

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from tiltyard.league import disk
from tiltyard.league.accounts import guessing
from tiltyard.league.accounts.limits import TooFastError, spend_for_request
from tiltyard.league.accounts.presence import note_activity


class ActivityMiddleware:
    """Limits every write, turns TooFastError into a 429, and keeps the user on the online list."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            try:
                spend_for_request(request, "changes", settings.SITE.limits.writes_per_minute, 60)
            except TooFastError as error:
                return _too_fast(request, error)
        if request.user.is_authenticated:
            with disk.unless_full():
                note_activity(request.user, timezone.now())
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        try:
            if request.method == "POST":
                guessing.count_form(request)
        except TooFastError as error:
            return _too_fast(request, error)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _too_fast(request, exception) if isinstance(exception, TooFastError) else None


class NulInPathMiddleware:
    """Nothing has a NUL in its name, and PostgreSQL raises if it is asked to look for one."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" not in request.path:
            return self.get_response(request)
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": "That does not exist."}, status=404)
        raise Http404


def _too_fast(request: HttpRequest, error: TooFastError) -> HttpResponse:
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": str(error)}, status=429)
    else:
        response = render(request, "429.html", {"message": str(error)}, status=429)
    response["Retry-After"] = str(error.wait_s)
    return response
