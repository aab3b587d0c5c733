from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.play.models import Game
from tiltyard.league.reviews.models import Review
from tiltyard.league.reviews.reviewing import request_review


@login_required
@require_POST
def ask(request: HttpRequest, pk: int) -> HttpResponse:
    game = get_object_or_404(Game.objects.visible_to(request.user), pk=pk)
    try:
        request_review(game, cast(User, request.user))
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect("watch:game", pk)


@require_safe
@never_cache
def status(request: HttpRequest, pk: int) -> HttpResponse:
    """204 while the review is being made. No page asks, but scripts may."""
    game = get_object_or_404(Game.objects.visible_to(request.user), pk=pk)
    if Review.objects.filter(game=game, status=Review.Status.WAITING).exists():
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()
