"""The owner has a scored submission, and one that is still being checked."""

from tests.league.language_models.contest import Contest
from tests.league.routes import PUBLIC, SIGN_IN, USERS, Route
from tiltyard.analysis import Evaluation
from tiltyard.analysis.assessment import ENTRANT_TAG
from tiltyard.games import CHESS
from tiltyard.league.language_models import playing, scoring
from tiltyard.league.language_models.models import Evaluator
from tiltyard.records.game import GameRecord, MoveRecord
from tiltyard.records.turns import Attempt, Turn


def prepare(w):
    contest = Contest(None, organiser=w.organiser)
    contest.join(w.owner)
    contest.go_to(days=1)
    w.scored, w.unscored = (
        contest.submit(w.owner, "a/b", template="secret_heuristic {{ FEN }}") for _ in "12"
    )
    turn = Turn(prompt="secret_heuristic", attempts=[Attempt(reply="secret_heuristic")])
    record = GameRecord(
        game="chess",
        white="a",
        black="b",
        start_fen=CHESS.start_fen,
        result="1/2-1/2",
        termination="ply_cap",
        reason="",
        moves=[MoveRecord(uci="e2e4", notes=turn.notes())],
        tags={ENTRANT_TAG: "white"},
    )
    playing.store_game(w.scored, record)
    Evaluator.objects.create(event=contest.event, engine="Stockfish")
    for fen in w.scored.games.get().positions.split("\n"):
        scoring.DatabaseCache().write("Stockfish", 3, fen, Evaluation(0))
    scoring.begin_analysis(w.scored, contest.now)
    w.scored.refresh_from_db()
    scoring.score_if_analysed(w.scored, contest.now)


SCORED, UNSCORED = "/models/{w.scored.pk}", "/models/{w.unscored.pk}"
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
    Route(f"{UNSCORED}/set-aside/", ORGANISERS_REDIRECTED, method="POST", data={"reason": "Because."}),
    Route("/competitions/gcc/manage/score-again/", ORGANISERS_REDIRECTED, method="POST"),
    Route(f"/api{SCORED}", (401, 404, 200, 200)),
    # The first round has not opened by the real clock.
    Route(
        "/api/competitions/gcc/models",
        (401, 409, 409, 409),
        method="POST",
        json={"repo": "a/b", "template": "x"},
    ),
]
