from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_POST

from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.limits import spend_for_request
from tiltyard.league.play import controls, poller
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import own_colours


@require_GET
def stream(request: HttpRequest, pk: int) -> HttpResponseBase:
    game = get_object_or_404(Game.objects.visible_to(request.user), pk=pk)
    spend_for_request(request, "connections", 60, 60)
    if poller.open_streams() >= settings.SITE.limits.streams:
        return HttpResponse("Too many are watching.", status=503, headers={"Retry-After": "10"})
    after = request.headers.get("Last-Event-ID") or request.GET.get("after") or "0"
    if not (after.isascii() and after.isdigit() and len(after) < 10):
        return HttpResponse("`after` is the number of an event.", content_type="text/plain", status=400)
    own = own_colours(game, request.user)
    # The stream may last for hours, and reads nothing itself.
    if not connection.in_atomic_block:
        connection.close()
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(poller.follow(pk, int(after), own), "text/event-stream", headers=headers)


@signed_in
@require_POST
def stop(request: SignedIn, pk: int) -> HttpResponse:
    game = get_object_or_404(Game.objects.visible_to(request.user), pk=pk)
    if not controls.stop(game, request.user):
        messages.info(request, "The game had already ended.")
    return redirect(game)
