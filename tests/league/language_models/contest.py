"""The preset, made small, on a site whose Hub is a stand-in and whose clock the test moves."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.league.events.running import Run
from tests.league.factories import make_user
from tests.model_standin import model_files
from tiltyard.analysis import Evaluation
from tiltyard.analysis.assessment import ENTRANT_TAG
from tiltyard.competitions.loading import preset_text
from tiltyard.games.chess import CHESS
from tiltyard.league.entries.versions import record_check
from tiltyard.league.events import director
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.language_models import playing, scoring, submitting
from tiltyard.league.language_models.models import Evaluator
from tiltyard.records.game import GameRecord, MoveRecord
from tiltyard.records.turns import Attempt, Turn

BASELINE = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = "Secret recipe.\n{{ FEN }}"


class Contest(Run):
    def __init__(self, hub, *changes, organiser=None):
        self.hub = hub
        text = preset_text("gcc").replace('name = "Global Chess Challenge"\n', "")
        small = [
            ("games = 100", "games = 4"),
            ("depth = 20", "depth = 3"),
            ("[entry]", "[limits]\nply_cap = 12\n[entry]"),
        ]
        for old, new in (*small, *changes):
            assert old in text
            text = text.replace(old, new)
        super().__init__(organiser or make_user(organiser=True), text, slug="gcc")
        self.now = self.start

    def team(self, name):
        user = make_user(name)
        self.join(user, team_name=f"Team {name}")
        return user

    def submit(self, user, repo=None, *, template=TEMPLATE, **config):
        """Without `repo`, a new one whose model plays as `config` says."""
        repo = repo or self.hub.add(f"{user.username}/m{len(self.hub.repos)}", model_files(**config)).id
        return submitting.submit(self.event, user, self.now, repo=repo, template=template)

    def work(self, queues=tuple(Queue)):
        """Retries are not waited for."""
        return run_due_jobs(timezone.now() + timedelta(days=1), queues)

    def go_to(self, **since_start):
        self.now = self.start + timedelta(**since_start)
        director.advance(self.pk, self.now)

    def stage(self, index):
        return self.event.stages.get(index=index)


def play_by_script(submission, now, moves=("e2e4",)):
    """One game, with no server."""
    turn = Turn(prompt="secret_heuristic", attempts=[Attempt(reply="secret_heuristic")])
    record = GameRecord(
        game="chess",
        white="a",
        black="b",
        start_fen=CHESS.start_fen,
        result="1/2-1/2",
        termination="ply_cap",
        reason="",
        moves=[MoveRecord(uci=move, notes=turn.notes()) for move in moves],
        tags={ENTRANT_TAG: "white"},
    )
    record_check(submission.version, "passed", measures=submission.version.measures, now=now)
    playing.store_game(submission, record)


def score_by_script(submission, now):
    """One game of one move, with no server and no Stockfish."""
    play_by_script(submission, now)
    Evaluator.objects.get_or_create(event=submission.event, engine="Stockfish")
    for fen in submission.games.get().positions.split("\n"):
        scoring.DatabaseCache().write("Stockfish", 3, fen, Evaluation(0))
    scoring.begin_analysis(submission, now)
    submission.refresh_from_db()
    scoring.score_if_analysed(submission, now, go_deeper=pytest.fail)
