from datetime import timedelta

from django.utils import timezone

from tests.league.routes import ORGANISERS, PUBLIC, SIGN_IN, USERS, USERS_REDIRECTED, Route
from tiltyard.league.accounts import invitations
from tiltyard.league.accounts.models import Invitation

STRANGERS = (200, 302, 302, 302)


def prepare(w):
    w.link = invitations.invite(w.organiser, timezone.now(), lasts=timedelta(days=1))
    w.invitation = Invitation.objects.get()


ROUTES = [
    Route("accounts:join", (302, 302, 302, 302), lambda w: [w.link.split("/")[2]]),
    Route("accounts:join", (404, 404, 404, 404), lambda w: ["guessed"]),
    Route("accounts:settings", USERS),
    Route("accounts:inbox", USERS),
    Route("accounts:copies", USERS_REDIRECTED, method="POST", data={"copies": "off"}),
    Route("/api/inbox", (401, 200, 200, 200)),
    Route("/api/inbox/1/read", (401, 204, 204, 204), method="POST"),
    Route("accounts:export", USERS),
    Route("accounts:delete", USERS),
    Route("accounts:delete", USERS, method="POST", data={"confirmation": "owner", "password": "wrong"}),
    Route("accounts:people", ORGANISERS),
    Route("accounts:people", ORGANISERS, method="POST", data={"action": "reset", "user": "owner"}),
    Route("accounts:revoke", (SIGN_IN, 403, 403, 302), lambda w: [w.invitation.pk], "POST"),
    Route("account_login", STRANGERS),
    Route("account_signup", STRANGERS),
    Route("account_logout", (302, 200, 200, 200)),
    Route("github_login", (404,) * 4),
    Route("github_callback", (404,) * 4),
    Route("account_inactive", PUBLIC),
    Route("account_reauthenticate", USERS),
    Route("account_request_reauthentication_code", USERS_REDIRECTED),
    Route("account_confirm_reauthentication_code", USERS_REDIRECTED),
    Route("account_email", USERS),
    Route("account_email_verification_sent", PUBLIC),
    Route("account_confirm_email", PUBLIC, lambda w: ["guessed"]),
    Route("account_change_password", USERS),
    Route("account_set_password", (SIGN_IN, 302, 302, 302)),
    Route("account_reset_password", PUBLIC),
    Route("account_reset_password_done", PUBLIC),
    Route("/accounts/password/reset/key/1-guessed/", PUBLIC),
    Route("account_reset_password_from_key_done", PUBLIC),
    Route("account_confirm_login_code", (SIGN_IN, 302, 302, 302)),
    Route("socialaccount_login_cancelled", PUBLIC),
    Route("socialaccount_login_error", (401, 401, 401, 401)),
    Route("socialaccount_signup", (SIGN_IN,) * 4),
    Route("socialaccount_connections", USERS),
    *(
        Route(f"/accounts/social/{old}/", (301, 301, 301, 301))
        for old in ("login/cancelled", "login/error", "signup", "connections")
    ),
]
