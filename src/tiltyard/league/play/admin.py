from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from tiltyard.games import Result
from tiltyard.league.accounts.admin import ReadOnlyAdmin
from tiltyard.league.play.models import Attempt, Game, Seat
from tiltyard.league.play.results import correct_result, stop_game


class _ReadOnlyInline(admin.TabularInline):  # type: ignore[type-arg]
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class SeatInline(_ReadOnlyInline):
    model = Seat
    fields = ("colour", "version", "rules", "thinking_s", "score", "rating_before", "rating_after")


class AttemptInline(_ReadOnlyInline):
    model = Attempt
    fields = ("number", "worker", "started_at", "ended_at", "fault")


@admin.register(Game)
class GameAdmin(ReadOnlyAdmin):
    """A tournament's games are corrected on its own pages, where the standings follow."""

    list_display = ("id", "kind", "game_type", "status", "result", "termination", "rated", "created_at")
    list_filter = ("status", "kind", "game_type")
    search_fields = ("=id",)
    exclude = ("deal", "seed")
    inlines = (SeatInline, AttemptInline)
    actions = ("stop", "void")

    @admin.action(description="Stop the selected Lobby and house games")
    def stop(self, request: HttpRequest, games: QuerySet[Game]) -> None:
        chosen = games.filter(kind__in=(Game.Kind.LOBBY, Game.Kind.HOUSE), finished_at=None)
        count = sum(stop_game(game, "The game was stopped by an organiser.") for game in chosen)
        self.message_user(request, f"Stopped: {count}.")

    @admin.action(description="Void the selected Lobby games, and redo the ratings")
    def void(self, request: HttpRequest, games: QuerySet[Game]) -> None:
        chosen = list(games.filter(kind=Game.Kind.LOBBY, status=Game.Status.FINISHED))
        for game in chosen:
            correct_result(game, Result.NONE, "An organiser declared this game void.")
            self.log_change(request, game, "Declared void.")
        self.message_user(request, f"Void: {len(chosen)}.")
