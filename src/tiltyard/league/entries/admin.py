from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from tiltyard.league.accounts.admin import ReadOnlyAdmin
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.entries.versions import check_again


@admin.register(Entrant)
class EntrantAdmin(ReadOnlyAdmin):
    list_display = ("name", "kind", "user", "created_at", "deleted_at")
    list_filter = ("kind",)
    list_select_related = ("user",)
    search_fields = ("name", "user__username")


@admin.register(Entry)
class EntryAdmin(ReadOnlyAdmin):
    list_display = ("entrant", "competition", "game_type", "rating", "rated_games", "listed")
    list_filter = ("game_type", "listed", "competition")
    search_fields = ("entrant__name",)


@admin.register(Version)
class VersionAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "status", "source", "contract", "size_bytes", "created_at", "pruned_at")
    list_filter = ("status", "source")
    list_select_related = ("entry__entrant",)
    search_fields = ("entry__entrant__name", "=code_digest")
    actions = ("check_unchecked",)

    @admin.action(description="Check again those that the site could not check")
    def check_unchecked(self, request: HttpRequest, versions: QuerySet[Version]) -> None:
        unchecked = list(versions.filter(status=Version.Status.ERROR, pruned_at=None))
        for version in unchecked:
            check_again(version)
        self.message_user(request, f"Queued: {len(unchecked)}.")
