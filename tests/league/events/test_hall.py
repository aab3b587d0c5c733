"""Starter kits, similar source and the projector."""

import io
import zipfile
from random import Random

from tests.league.events.running import KNOCKOUT, SWISS, Run
from tests.league.events.test_private import as_user
from tests.league.factories import make_user
from tests.submissions import STARTER, disguised, grown
from tiltyard.league.catalogue import scanning
from tiltyard.league.events import roles
from tiltyard.league.events.pages import projector
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.rulesets import load_rules


def test_each_language_that_may_enter_has_a_kit_with_the_very_rules(client, organiser, tmp_path):
    scanning.scan()
    entry = '[entry]\ncontracts = ["zip", "program"]\nlanguages = ["c"]'
    run = Run(organiser, f'game = "connect4"\n[limits]\nclock = "7+0.25"\nply_cap = "none"\n{entry}{SWISS}')
    assert client.get("/api/competitions/cup").json()["kits"] == ["python", "c"]
    assert client.get("/competitions/cup/kits/go.zip").status_code == 404
    zipfile.ZipFile(io.BytesIO(client.get("/competitions/cup/kits/c.zip").content)).extractall(tmp_path)
    kit = tmp_path / "cup-c"
    assert load_rules(kit / "rules.toml") == run.event.plan.rules and list(kit.glob("agent/*.c"))
    assert (kit / "game.py").read_text() == run.event.plan.played.file.source
    assert "tiltyard check agent --rules rules.toml --game connect4" in (kit / "README.md").read_text()


def test_a_judge_gets_the_copy_first_and_reads_only_what_is_shared(organiser):
    run, judge, random = Run(organiser, SWISS), make_user(), Random(0)
    roles.set_role(run.event, organiser, "judge", judge.username, True, run.now)
    original = grown(random, 3)
    sources = [STARTER, original | {"own.py": "unshared = 1"}, STARTER, disguised(random, original)]
    versions = [
        run.add_version(run.join(), {name: text.encode() for name, text in files.items()})
        for files in sources
    ]
    client = as_user(judge)
    client.post("/competitions/cup/similar/")
    run_due_jobs(queues=[Queue.CHORES])
    (pair,) = client.get("/api/competitions/cup/similar").json()["pairs"]
    assert (pair["first"]["id"], pair["second"]["id"]) == (versions[1].pk, versions[3].pk)
    page = client.get(f"/competitions/cup/similar/{versions[1].pk}/{versions[3].pk}/").text
    assert "def v_f1(" in page and "more.py" in page and "unshared" not in page
    assert client.get(f"/competitions/cup/similar/{versions[0].pk}/{versions[1].pk}/").status_code == 404
    assert run.log()[-1] == "read" and run.event.registrations.active().count() == 4


def test_the_projector_counts_down_and_then_shows_standings_and_the_bracket(client, organiser, monkeypatch):
    monkeypatch.setattr(projector, "_ROWS", 3)
    run = Run(organiser, SWISS.replace("3", "1") + KNOCKOUT)
    run.enter(4)

    def shown():
        return client.get("/competitions/cup/projector/").context

    assert shown()["countdown"] == (run.start, "Play begins")
    played = run.begin()
    run.finish(played[0])
    assert (shown()["pages"], [game.pk for game in shown()["games"]]) == (2, [played[0].game_id])
    run.play_out()
    assert "Final" in shown()["bracket"] and shown()["countdown"] is None
