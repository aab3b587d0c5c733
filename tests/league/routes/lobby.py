from tests.league.routes import PUBLIC, SIGN_IN, USERS, USERS_REDIRECTED, Route
from tiltyard.league.lobby.challenges import Terms, create_challenge

TERMS = {"game_type": "chess", "minutes": 3, "increment_s": 1, "thinking_s": 0}


def prepare(w):
    w.challenge = create_challenge(w.owner, Terms())


def challenge(w):
    return [w.challenge.pk]


# The organiser has no agent, and the owner cannot play themselves: a 200 to a POST is the form saying so.
ROUTES = [
    Route("lobby:home", PUBLIC),
    Route("lobby:home", (SIGN_IN, 302, 302, 200), method="POST", data=TERMS),
    Route("lobby:live", PUBLIC),
    Route("lobby:pace", PUBLIC),
    Route("lobby:join", USERS, challenge),
    Route("lobby:join", (SIGN_IN, 302, 200, 200), challenge, "POST", TERMS),
    Route("lobby:cancel", (SIGN_IN, 403, 302, 302), challenge, "POST"),
    Route("lobby:challenge", USERS, lambda w: [w.entry.pk]),
    Route("lobby:challenge", (SIGN_IN, 302, 200, 200), lambda w: [w.entry.pk], "POST", TERMS),
    Route("lobby:withdraw", USERS_REDIRECTED, lambda w: ["chess"], "POST"),
    Route("lobby:rematch", (SIGN_IN, 302, 302, 403), lambda w: [w.game.pk], "POST"),
    Route("lobby:rematch", (SIGN_IN, 404, 403, 403), lambda w: [w.practice.pk], "POST"),
]
