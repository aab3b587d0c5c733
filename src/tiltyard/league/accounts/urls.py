from allauth.account import views as allauth_views
from django.urls import URLPattern, path

from tiltyard.league.accounts import inbox_views, sign_on, views

_GITHUB = {"provider_id": sign_on.GITHUB}

app_name = "accounts"
urlpatterns = [
    path("join/<str:token>/", views.join, name="join"),
    path("inbox/", inbox_views.inbox, name="inbox"),
    path("inbox/copies/", inbox_views.choose_copies, name="copies"),
    path("settings/", views.account_settings, name="settings"),
    path("settings/export/", views.export, name="export"),
    path("settings/delete/", views.delete, name="delete"),
    path("people/", views.people, name="people"),
    path("people/invitations/<int:pk>/revoke/", views.revoke, name="revoke"),
]

# These stand in front of allauth's routes, under allauth's names.
allauth_overrides: list[URLPattern] = [
    path("login/", views.with_passwords(allauth_views.login), name="account_login"),
    path("signup/", views.with_passwords(views.SignupView.as_view()), name="account_signup"),
    path(
        "password/change/",
        views.with_passwords(allauth_views.password_change),
        name="account_change_password",
    ),
    path("github/login/", sign_on.start, _GITHUB, name="github_login"),
    path("github/login/callback/", sign_on.finish, _GITHUB, name="github_callback"),
    path(
        "password/reset/",
        views.with_passwords(views.by_mail(allauth_views.password_reset)),
        name="account_reset_password",
    ),
    path(
        "password/reset/done/",
        views.by_mail(allauth_views.password_reset_done),
        name="account_reset_password_done",
    ),
    path(
        "confirm-email/",
        views.by_mail(allauth_views.email_verification_sent),
        name="account_email_verification_sent",
    ),
]
