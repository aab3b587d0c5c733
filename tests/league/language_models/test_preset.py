"""Real sandboxes, real Stockfish at a low depth, and scripted models that the worker serves."""

import json

import pytest
from django.utils import timezone

from tests.league.language_models.contest import BASELINE, Contest
from tests.model_standin import model_files
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.personal_data import delete_account, export_account
from tiltyard.league.events import organising as events
from tiltyard.league.events.snapshots import snapshot
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_ticks
from tiltyard.league.language_models import organising, stage
from tiltyard.league.language_models.models import BaselineGame, Evaluator, PositionValue, Submission

TWO_GAMES = ("games = 4", "games = 2\nopponents = [{ depth = 1 }]")
NO_BASELINE = ((f'baseline = "{BASELINE}"', ""), ('qualify = "below-baseline"', ""))


def leaderboard(contest, index):
    headers, rows = stage.table(contest.stage(index))
    return [dict(zip(headers, row, strict=True)) for row in rows]


@pytest.mark.slow
def test_the_preset_runs_to_final_standings_on_one_accelerator(worker, hub, client):
    # The baseline resigns at once, so its ACPL is exactly 1000.
    hub.add(BASELINE, model_files(resign_after=0))
    contest = Contest(hub, TWO_GAMES, ("ply_cap = 12", "ply_cap = 6"))
    ada, bob, cy, dee = map(contest.team, ("ada", "bob", "cy", "dee"))
    contest.submit(dee, resign_after=1)
    contest.go_to(days=27, hours=23, minutes=56)
    assert not contest.stage(0).finished_at, "a round waits for what was submitted in time"
    with pytest.raises(RefusedError, match="Round 2 opens on"):
        contest.submit(ada)
    contest.work()
    contest.go_to(days=28)
    assert [(row["rank"], row["name"]) for row in leaderboard(contest, 0)] == [
        (1, "Team dee"),
        (None, "Baseline"),
    ]

    best = contest.submit(ada)
    contest.submit(ada, resign_after=0)
    contest.submit(bob, resign_after=1)
    contest.submit(cy, reply="I do not know how to play.")
    contest.work()
    rows = leaderboard(contest, 1)
    assert [row["name"] for row in rows] == ["Team ada", "Team bob", "Baseline", "Team cy"]
    assert rows[0]["submission"] == 1
    assert (rows[2]["acpl"], rows[3]["acpl"], rows[3]["illegal_rate"]) == (1000, 1000, 1)

    contest.go_to(days=59)
    with pytest.raises(RefusedError, match="closed"):
        contest.submit(ada)
    while contest.work([Queue.SERVING]):
        contest.advance(minutes=5)
    assert contest.event.phase == "provisional"
    # Level with the baseline is not below it, and a first-round score does not carry over.
    final = [(line.competitor.name, line.points) for line in snapshot(contest.event).lines(2)]
    assert [name for name, _ in final] == ["Team ada", "Team bob"]
    assert final[0][1] > final[1][1] == 0
    fixtures = list(contest.event.fixtures.all())
    assert [each.game.termination for each in fixtures] == ["resignation"] * 2
    assert fixtures[0].pairing.first_version == best.version, "the best submission plays, not the newest"

    pages = [best.get_absolute_url(), f"{best.get_absolute_url()}games/1/", f"/games/{fixtures[0].game_id}/"]
    assert not any("Secret recipe" in client.get(page).text for page in pages)
    assert all("looks safe" in client.get(page).text for page in pages[1:])
    client.force_login(contest.organiser)
    assert all("Secret recipe" in client.get(page).text for page in pages[:2])
    assert "qualified" in client.get(contest.stage(1).get_absolute_url()).text


@pytest.mark.slow
def test_a_change_of_scoring_scores_the_stored_games_again(worker, hub):
    contest = Contest(hub, TWO_GAMES, *NO_BASELINE)
    ada = contest.team("ada")
    submission = contest.submit(ada, resign_after=2)
    contest.go_to(days=1)
    contest.work()
    games = list(BaselineGame.objects.values_list("record", flat=True))

    contest.amend("depth = 3", "depth = 5")
    assert leaderboard(contest, 0) == []
    run_due_ticks(timezone.now())
    contest.work([Queue.CHORES, Queue.ANALYSIS])
    [row] = leaderboard(contest, 0)
    assert row["depth"] == 5
    assert PositionValue.objects.filter(depth=5).count() == PositionValue.objects.filter(depth=3).count() > 0
    assert list(BaselineGame.objects.values_list("record", flat=True)) == games

    Evaluator.objects.update(engine="Stockfish 1.0")
    contest.amend("depth = 5", "depth = 4")
    contest.go_to(days=28)
    contest.work([Queue.CHORES, Queue.ANALYSIS])
    submission.refresh_from_db()
    assert (submission.status, submission.summary) == ("held", {})
    assert "analysed by Stockfish 1.0" in submission.note
    organising.score_again(contest.event, contest.organiser, contest.now)
    contest.work([Queue.CHORES, Queue.ANALYSIS])
    assert leaderboard(contest, 0)[0]["engine"] == row["engine"]

    events.disqualify(
        contest.event, contest.organiser, contest.event.registrations.get(), "An engine.", contest.now
    )
    assert [row["rank"] for row in leaderboard(contest, 0)] == [None]
    assert "Secret recipe" in json.dumps(export_account(ada), default=str)
    delete_account(ada)
    submission = Submission.objects.get()
    assert (submission.repo, submission.version.manifest, submission.games.count()) == ("", {}, 0)


@pytest.mark.slow
def test_a_server_that_does_not_start_holds_a_submission_up_and_costs_nothing(worker, hub, settings):
    contest = Contest(hub, TWO_GAMES, *NO_BASELINE, ("uploads_per_day = 20", "uploads_per_day = 1"))
    ada = contest.team("ada")
    working = (settings.DATA_DIR / "server.toml").read_text()
    (settings.DATA_DIR / "server.toml").write_text('command = ["sh", "-c", "echo no accelerator; exit 1"]')
    first = contest.submit(ada, reply="<uci_move>resign</uci_move>")
    contest.work()
    second = contest.submit(ada)
    contest.work()
    first.refresh_from_db()
    assert first.status == "held"
    assert "no accelerator" in first.note

    (settings.DATA_DIR / "server.toml").write_text(working)
    organising.try_again(first, contest.organiser, contest.now)
    organising.set_aside(second, contest.organiser, "Its weights are damaged.", contest.now)
    contest.work()
    contest.go_to(days=28)
    assert contest.stage(0).finished_at
    assert [row["submission"] for row in leaderboard(contest, 0)] == [1]
    first.version.refresh_from_db()
    assert [warning["text"] for warning in first.version.warnings] == [
        "The model gave a move with no explanation."
    ]


def test_a_template_that_fails_as_it_runs_is_refused_before_any_weights_are_fetched(worker, hub):
    contest = Contest(hub, *NO_BASELINE)
    submission = contest.submit(
        contest.team("ada"), template="{{ FEN }}\n{{ legal_moves_uci_list[3].upper() }}"
    )
    contest.work()
    submission = Submission.objects.get()
    assert submission.status == "refused"
    assert "line 2" in submission.version.problems[0]["text"]
    assert "after e2e4 f7f6 d1h5" in submission.version.problems[0]["text"]
    assert not any("safetensors" in path for path in hub.downloads())
