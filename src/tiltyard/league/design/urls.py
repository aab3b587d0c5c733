from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from tiltyard.reports.board import piece_styles

_WEEK_S = 7 * 86_400


@require_safe
@cache_control(public=True, max_age=_WEEK_S)
def pieces(request: HttpRequest) -> HttpResponse:
    """Made from python-chess's images, so that we keep no copy of them."""
    return HttpResponse(piece_styles(), content_type="text/css")


app_name = "design"
urlpatterns = [path("pieces.css", pieces, name="pieces")]
