"""The owner has a scored submission, and one that is still being checked."""

from tests.league.language_models.contest import Contest, score_by_script
from tests.league.routes import PUBLIC, SIGN_IN, USERS, Route


def prepare(w):
    contest = Contest(None, organiser=w.organiser)
    contest.join(w.owner)
    contest.go_to(days=1)
    w.scored, w.unscored = (
        contest.submit(w.owner, "a/b", template="secret_heuristic {{ FEN }}") for _ in "12"
    )
    score_by_script(w.scored, contest.now)


SCORED, UNSCORED = "/models/{w.scored.pk}", "/models/{w.unscored.pk}"
REASON = {"reason": "Because."}
ORGANISERS_REDIRECTED = (SIGN_IN, 403, 403, 302)

ROUTES = [
    Route("/competitions/gcc/stages/1/", PUBLIC),
    Route("/competitions/gcc/stages/1/export.json", PUBLIC),
    Route("/competitions/gcc/team/model/", USERS),
    Route(f"{SCORED}/", PUBLIC),
    Route(f"{SCORED}/games/1/", PUBLIC),
    Route(f"{SCORED}/games.jsonl", (SIGN_IN, 404, 200, 200)),
    Route(f"{UNSCORED}/", (404, 404, 200, 200)),
    Route(f"{UNSCORED}/try-again/", ORGANISERS_REDIRECTED, method="POST"),
    Route(f"{UNSCORED}/set-aside/", ORGANISERS_REDIRECTED, method="POST", data=REASON),
    Route("/competitions/gcc/manage/score-again/", ORGANISERS_REDIRECTED, method="POST"),
    Route(f"{SCORED}/games/1/flag/", (SIGN_IN, 403, 200, 200)),
    Route(f"{SCORED}/games/1/flag/", (SIGN_IN, 403, 302, 302), method="POST", data=REASON),
    Route(f"{UNSCORED}/games/1/flag/", (SIGN_IN, 404, 404, 404)),
    Route(f"/api{SCORED}", (401, 404, 200, 200)),
    Route(f"/api{SCORED}/games/1/flag", (401, 403, 201, 201), method="POST", json=REASON),
    Route(f"/api{SCORED}/games/2/flag", (401, 404, 404, 404), method="POST", json=REASON),
    Route(f"/api{UNSCORED}/try-again", (401, 403, 403, 409), method="POST"),
    Route(f"/api{UNSCORED}/set-aside", (401, 403, 403, 200), method="POST", json=REASON),
    Route("/api/competitions/gcc/score-again", (401, 403, 403, 204), method="POST"),
    Route("/api/competitions/gcc/models", (401, 403, 403, 200)),
    # The first round has not opened by the real clock.
    Route(
        "/api/competitions/gcc/models",
        (401, 409, 409, 409),
        method="POST",
        json={"repo": "a/b", "template": "x"},
    ),
]
