from tests.league.factories import zip_upload
from tests.league.routes import OWNER, SIGN_IN, USERS, USERS_REDIRECTED, Route


def version(w):
    return [w.version.pk]


ROUTES = [
    Route("entries:mine", USERS),
    Route("entries:upload", USERS, lambda w: ["chess"]),
    Route("entries:upload", USERS_REDIRECTED, lambda w: ["chess"], "POST", lambda w: {"file": zip_upload()}),
    Route("entries:version", OWNER, version),
    Route("entries:version", OWNER, version, headers={"X-Refresh": ""}),
    Route("entries:file", OWNER, lambda w: [w.version.pk, "agent.py"]),
    Route("entries:download", OWNER, version),
    Route("entries:check_again", (SIGN_IN, 404, 302, 302), version, "POST"),
    Route("entries:remove_files", (SIGN_IN, 404, 302, 302), version, "POST"),
]
