from django.contrib import admin
from django.urls import include, path

from tiltyard.league.accounts.urls import allauth_overrides
from tiltyard.league.gladiator.urls import sign_in_routes

handler500 = "tiltyard.league.operations.views.failure"
urlpatterns = [
    path("", include("tiltyard.league.accounts.urls")),
    path("", include("tiltyard.league.entries.urls")),
    path("", include("tiltyard.league.play.urls")),
    path("lobby/", include("tiltyard.league.lobby.urls")),
    path("", include("tiltyard.league.design.urls")),
    path("", include("tiltyard.league.watch.urls")),
    path("", include("tiltyard.league.gladiator.urls")),
    path("accounts/", include(sign_in_routes)),
    path("", include("tiltyard.league.reviews.urls")),
    path("", include("tiltyard.league.events.urls")),
    path("", include("tiltyard.league.language_models.urls")),
    path("", include("tiltyard.league.community.urls")),
    path("shiri/", include("tiltyard.league.shiri.urls")),
    path("", include("tiltyard.league.operations.urls")),
    path("docs/", include("tiltyard.league.manual.urls")),
    path("api/", include("tiltyard.league.api.root")),
    path("settings/tokens/", include("tiltyard.league.api.token_pages")),
    path("accounts/", include(allauth_overrides)),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]
