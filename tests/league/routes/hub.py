from tests.league.routes import SIGN_IN, USERS_REDIRECTED, Route

ONLY_THE_OWNER = (SIGN_IN, 403, 200, 403)
# No OAuth app is set up here. tests/league/hub signs in against a stand-in.
SWITCHED_OFF = (404, 404, 404, 404)


def owner(w):
    return ["owner"]


def provider(w):
    return ["huggingface"]


ROUTES = [
    Route("hub:mine", USERS_REDIRECTED),
    Route("hub:gladiator", ONLY_THE_OWNER, owner),
    Route("hub:gladiator", (SIGN_IN, 403, 302, 403), owner, "POST", {"action": "recheck"}),
    Route("hub:diagnostics", ONLY_THE_OWNER, owner),
    Route("hub:diagnostics", (SIGN_IN, 403, 302, 403), owner, "POST"),
    Route("hub:upgrade", USERS_REDIRECTED),
    Route("openid_connect_login", SWITCHED_OFF, provider),
    Route("openid_connect_callback", SWITCHED_OFF, provider),
    Route("openid_connect_logout", SWITCHED_OFF, provider, "POST"),
    Route("openid_connect_logout_callback", (302, 302, 302, 302), provider),
    Route("openid_connect_backchannel_logout", (400, 400, 400, 400), provider),
]
