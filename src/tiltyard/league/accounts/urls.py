from django.urls import URLPattern, path

from tiltyard.league.accounts import views

app_name = "accounts"
urlpatterns = [
    path("join/<str:token>/", views.join, name="join"),
    path("settings/", views.account_settings, name="settings"),
    path("settings/export/", views.export, name="export"),
    path("settings/delete/", views.delete, name="delete"),
    path("people/", views.people, name="people"),
    path("people/invitations/<int:pk>/revoke/", views.revoke, name="revoke"),
]

# These stand in front of allauth's routes, under allauth's names.
allauth_overrides: list[URLPattern] = [
    path("signup/", views.SignupView.as_view(), name="account_signup"),
    path("password/reset/", views.reset_password, name="account_reset_password"),
]
