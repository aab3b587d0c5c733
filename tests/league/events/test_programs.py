"""Programs on the site, built and played by a worker."""

import pytest

from tests.league.events.running import SWISS, Run
from tests.league.factories import make_user, zip_upload
from tiltyard.faults import InputError
from tiltyard.league.catalogue import scanning
from tiltyard.league.events import submissions
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import record_of
from tiltyard.sandbox.toolchains.described import toolchains

pytestmark = pytest.mark.django_db(transaction=True)
PROGRAMS = 'game = "connect4"\n[entry]\ncontracts = ["program"]\n'


@pytest.fixture(autouse=True)
def shipped_games():
    scanning.scan()


def upload(run, files):
    run.join()
    version = submissions.upload(run.event, run.users[-1], zip_upload(files), run.now)
    run_due_jobs(queues=[Queue.VALIDATION])
    version.refresh_from_db()
    return version


@pytest.mark.parametrize(
    "languages", [["c", "javascript"], pytest.param(["cpp", "rust", "go", "java"], marks=pytest.mark.slow)]
)
@pytest.mark.one_database
def test_starters_are_uploaded_read_and_play(worker, client, languages):
    run = Run(make_user(organiser=True), PROGRAMS + SWISS)
    client.force_login(run.organiser)
    for language in languages:
        version = upload(run, toolchains()[language].starter)
        assert version.status == "passed", (version.problems, version.log)
        (name,) = toolchains()[language].starter
        assert f"program, in {language}" in (page := client.get(f"/agents/versions/{version.pk}/").text)
        assert name in page
    assert len(run.begin()) == len(languages) // 2
    run_due_jobs(queues=[Queue.GAMES])
    for game in Game.objects.filter(kind="tournament", status="finished"):
        assert (game.termination, record_of(game).failures) == ("game_over", [])
    assert Game.objects.filter(status="finished").count() >= len(languages) // 2
    assert "--language c " in client.get("/docs/setup/?competition=cup").text


def test_a_competition_limits_the_languages_and_a_compilers_error_is_shown(worker):
    run = Run(make_user(organiser=True), f'{PROGRAMS}languages = ["c"]\n{SWISS}')
    assert "only in c, and not in javascript" in upload(run, {"main.js": ""}).problems[0]["text"]
    assert "only programs, and not zip agents" in upload(run, {"agent.py": ""}).problems[0]["text"]
    broken = upload(run, {"main.c": "int main() { return <b>; }"})
    assert broken.status == "failed" and "main.c:1:21: error" in broken.log
    with pytest.raises(InputError, match="Did you mean 'java'"):
        Run(run.organiser, f'{PROGRAMS}languages = ["jaav"]\n{SWISS}', slug="other")
