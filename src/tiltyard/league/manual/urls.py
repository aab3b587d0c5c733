from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from tiltyard.league.entries.models import START_RATING, site_rules
from tiltyard.league.entries.titles import TITLES
from tiltyard.league.manual.aims import aim_of
from tiltyard.league.manual.limits import limit_rows
from tiltyard.league.manual.routes import routes_by_subject
from tiltyard.league.play import ratings

PAGES = {
    "setup": ("Set-up", "Write an agent, try it on your own machine, and enter it."),
    "rules": ("Rules", "Limits, clocks, failed moves, ratings and titles."),
    "faq": ("FAQ", "Short answers to what entrants ask most."),
    "glossary": ("Glossary", "The words that this site uses."),
    "api": ("API", "Submit, challenge and download games from a script."),
}


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return render(request, "manual/index.html", {"pages": PAGES})


@require_safe
def page(request: HttpRequest, slug: str) -> HttpResponse:
    if slug not in PAGES:
        raise Http404
    league, guest = site_rules(settings.SITE.league_rules), site_rules(settings.SITE.guest_rules)
    address = request.build_absolute_uri("/").rstrip("/")
    context = {
        "aim": aim_of(request.GET.get("competition", ""), address, request.user) if slug == "setup" else None,
        "pages": PAGES,
        "slug": slug,
        "title": PAGES[slug][0],
        "rules": league,
        "limit_rows": limit_rows([league, guest]),
        "limits": settings.SITE.limits,
        "start_rating": START_RATING,
        "elo": ratings,
        "titles": TITLES,
        "routes": routes_by_subject,
        "address": address,
    }
    return render(request, f"manual/{slug}.html", context)


app_name = "manual"
urlpatterns = [path("", index, name="index"), path("<slug:slug>/", page, name="page")]
