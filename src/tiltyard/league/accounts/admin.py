from typing import Any

from allauth.account.decorators import secure_admin_login
from allauth.socialaccount import admin as _registers_providers  # noqa: F401
from allauth.socialaccount.models import SocialApp, SocialToken
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from tiltyard.faults import RefusedError
from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.personal_data import delete_account

admin.site.site_header = admin.site.site_title = settings.SITE.site_name
admin.site.index_title = "For organisers"
# The admin's own form would be a way round the throttle on signing in.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
# Roles are fixed, and sign-in providers come from the settings.
admin.site.unregister([Group, SocialApp, SocialToken])

_WORDING = {
    "is_staff": {
        "label": "Organiser",
        "help_text": "Reads every agent's source, and can do all that you can.",
    },
    "is_active": {
        "help_text": "Clear this to suspend the account: it cannot sign in, and its agents do not play."
    },
}


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rows change only through actions, which call the same functions as the pages."""

    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(User)
class UserAdmin(ReadOnlyAdmin):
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
        hooks.account_changed(obj)

    @admin.action(description="Delete the selected suspended accounts, for good")
    def delete_accounts(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            try:
                if user.is_active:
                    raise RefusedError(f"{user.username} is active. Suspend the account first.")
                delete_account(user)
            except RefusedError as error:
                self.message_user(request, str(error), messages.ERROR)
