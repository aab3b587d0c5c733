from tests.league.factories import zip_upload
from tests.league.routes import PUBLIC, SIGN_IN, USERS, Route
from tiltyard.league.api.tokens import create_token
from tiltyard.league.lobby.challenges import Terms, create_challenge

CALLERS = (401, 200, 200, 200)
ITS_STARTER = (404, 404, 200, 200)
_PUBLIC_PATHS = [
    "openapi.json", "rules", "users/owner", "leaderboard/chess", "entries/{w.entry.pk}/ratings",
    "entries/{w.entry.pk}/opponents", "lobby/online", "lobby/open", "challenges", "games", "games.pgn",
    "games.jsonl", "game-types",
    "games/live", "games/{w.game.pk}", "games/{w.game.pk}/moves", "games/{w.game.pk}/pgn",
]  # fmt: skip


def prepare(w):
    create_token(w.owner, "laptop")
    w.token = w.owner.tokens.get()
    w.challenge = create_challenge(w.owner, Terms())


# The organiser has no agent, and the owner cannot play themselves: both are a 409.
ROUTES = [
    *(Route(f"/api/{path}", PUBLIC) for path in _PUBLIC_PATHS),
    *(Route(f"/api/games/{{w.practice.pk}}{part}", ITS_STARTER) for part in ("", "/moves", "/pgn")),
    *(Route(f"/api/{path}", CALLERS) for path in ("me", "agents", "agents/chess/versions")),
    *(Route(f"/api/{path}", (404, 404, 404, 404)) for path in ("", "nothing")),
    Route(
        "/api/agents/chess/upload", (401, 202, 202, 202), method="POST", data=lambda w: {"file": zip_upload()}
    ),
    Route("/api/versions/{w.version.pk}", (401, 404, 200, 200)),
    Route("/api/agents/chess/open", (401, 200, 200, 409), method="PUT", json={"open": True}),
    Route("/api/agents/chess/queue", (401, 200, 200, 409), method="PUT", json={"games": 2}),
    Route("/api/challenges", (401, 201, 201, 409), method="POST", json={"minutes": 5}),
    Route("/api/challenges/{w.challenge.pk}", (401, 404, 200, 404)),
    Route("/api/challenges/{w.challenge.pk}", (401, 403, 204, 204), method="DELETE"),
    Route("/api/challenges/{w.challenge.pk}/join", (401, 201, 409, 409), method="POST", json={}),
    Route("/api/games/{w.game.pk}/rematch", (401, 201, 201, 403), method="POST"),
    Route("/api/games/{w.practice.pk}/stop", (401, 404, 200, 200), method="POST"),
    Route("/settings/tokens/", USERS),
    Route("/settings/tokens/", USERS, method="POST", data={"name": "CI"}),
    Route("/settings/tokens/{w.token.pk}/revoke/", (SIGN_IN, 404, 302, 404), method="POST"),
]
