from typing import Any

from allauth.account.decorators import secure_admin_login
from allauth.socialaccount import admin as _registers_providers  # noqa: F401
from allauth.socialaccount.models import SocialApp, SocialToken
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.http import HttpRequest

admin.site.site_header = admin.site.site_title = settings.SITE.site_name
admin.site.index_title = "For organisers"
# The admin's own form would be a way round the throttle on signing in.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
# Roles are fixed, and sign-in providers come from the settings.
admin.site.unregister([Group, SocialApp, SocialToken])


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Rows change only through actions, which call the same functions as the pages."""

    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
