from tests.league.routes import SIGN_IN, USERS, Route

TERMS = {
    "game_type": "chess",
    "shiri_colour": "random",
    "minutes": 3,
    "increment_s": 1,
    "thinking_s": 3,
    "shiri_thinking_s": 3,
}

# The owner is in a practice game already, and the organiser has no agent.
ROUTES = [
    Route("shiri:start", USERS),
    Route("shiri:start", (SIGN_IN, 302, 400, 400), method="POST", data=TERMS),
]
