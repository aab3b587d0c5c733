from allauth.account import views as allauth_views
from django.urls import URLPattern, URLResolver, include, path, re_path

from tiltyard.league.accounts.access import signed_in
from tiltyard.league.accounts.views import by_mail, with_passwords
from tiltyard.league.gladiator import views
from tiltyard.league.hub import sign_in

app_name = "hub"
urlpatterns = [
    path("gladiator/", views.own_gladiator, name="mine"),
    path("@/<str:username>/gladiator/", views.gladiator, name="gladiator"),
    path("@/<str:username>/diagnostics/", views.diagnostics, name="diagnostics"),
    path("settings/upgrade/", views.upgrade, name="upgrade"),
]

# These stand in front of allauth's routes, under allauth's names.
_sign_in = [
    path("login/", sign_in.start, name="openid_connect_login"),
    path("login/callback/", sign_in.finish, name="openid_connect_callback"),
]
sign_in_routes: list[URLPattern | URLResolver] = [
    re_path(r"^oidc/(?P<provider_id>[^/]+)/", include(_sign_in)),
    path("email/", sign_in.not_for_guests(signed_in(by_mail(allauth_views.email))), name="account_email"),
    path(
        "password/set/",
        sign_in.not_for_guests(with_passwords(allauth_views.password_set)),
        name="account_set_password",
    ),
]
