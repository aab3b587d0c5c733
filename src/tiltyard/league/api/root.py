"""The API's routers. An app adds its own here."""

from django.urls import path, re_path
from ninja import NinjaAPI

from tiltyard.league.api.auth import required
from tiltyard.league.api.errors import answer_errors, no_such_route

# Swagger's page loads from a CDN, so /docs/api/ lists the routes instead.
api = NinjaAPI(title="Tiltyard", version="1", urls_namespace="api", auth=required, docs_url=None)
answer_errors(api)

api.add_router("", "tiltyard.league.api.agents.router")
api.add_router("", "tiltyard.league.api.lobby.router")
api.add_router("", "tiltyard.league.api.people.router")
api.add_router("", "tiltyard.league.api.games.router")
api.add_router("", "tiltyard.league.events.api.router")
api.add_router("", "tiltyard.league.language_models.api.router")
api.add_router("", "tiltyard.league.api.community.router")
api.add_router("", "tiltyard.league.api.inbox.router")

urlpatterns = [path("", api.urls), re_path("", no_such_route)]
