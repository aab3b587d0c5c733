from allauth.account.signals import password_reset
from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_logged_out


class AccountsConfig(AppConfig):
    name = "tiltyard.league.accounts"
    verbose_name = "People"

    def ready(self) -> None:
        from tiltyard.league.accounts import guessing, presence

        user_logged_in.connect(presence.on_sign_in)
        user_logged_out.connect(presence.on_sign_out)
        password_reset.connect(guessing.unlock)
