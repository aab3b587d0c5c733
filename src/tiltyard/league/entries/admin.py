from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.admin import ReadOnlyAdmin
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.personal_data import delete_account
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.entries.versions import check_again

_WORDING = {
    "is_staff": {
        "label": "Organiser",
        "help_text": "Reads every agent's source, and can do all that you can.",
    },
    "is_active": {
        "help_text": "Clear this to suspend the account: it cannot sign in, and its agents do not play."
    },
}


@admin.register(User)
class UserAdmin(ReadOnlyAdmin):
    """Here, since suspending an account takes its entries off the leaderboard."""

    list_display = ("username", "agent_name", "email", "country", "is_staff", "is_active", "last_seen_at")
    list_filter = ("is_staff", "is_active", "is_guest")
    search_fields = ("username", "agent_name", "email")
    readonly_fields = ("username", "agent_name", "email", "is_guest", "date_joined", "last_seen_at")
    fields = (*readonly_fields, "country", "is_active", "is_staff")
    actions = ("delete_accounts",)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        """Organisers cannot lock themselves out, so there is always one left."""
        return (*self.readonly_fields, *(("is_active", "is_staff") if obj == request.user else ()))

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_dbfield(db_field, request, **kwargs | _WORDING.get(db_field.name, {}))

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_superuser = obj.is_staff
        obj.save()
        if entrant := Entrant.objects.filter(user=obj).first():
            entrant.entries.filter(current__isnull=False).update(listed=entrant.is_listable)

    @admin.action(description="Delete the selected suspended accounts, for good")
    def delete_accounts(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            try:
                if user.is_active:
                    raise RefusedError(f"{user.username} is active. Suspend the account first.")
                delete_account(user)
            except RefusedError as error:
                self.message_user(request, str(error), messages.ERROR)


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
