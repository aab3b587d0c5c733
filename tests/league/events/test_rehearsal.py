from django.utils import timezone

from tests.competitions.driving import plan_of
from tests.league.events.running import Run
from tests.league.events.test_private import as_user
from tests.league.factories import make_user
from tiltyard.competitions.loading import load_plan
from tiltyard.competitions.rehearsal import rehearse
from tiltyard.league.entries.models import Entry
from tiltyard.league.events.references import house_opponents
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.play.models import Game

FILE = """
visibility = "private"
[limits]
ponder = false
ply_cap = 6
[[stages]]
format = "gauntlet"
opponents = ["staff", "absent"]
pass_mark = 0.25
"""


def test_a_rehearsal_says_what_would_go_wrong_and_leaves_no_trace(worker):
    run = Run(make_user(organiser=True), FILE)
    run.add_version(run.add_reference("staff"), {"agent.py": b"def get_move(fen, ms):\n    return 'a1a1'\n"})
    client, entries = as_user(run.organiser), list(Entry.objects.values())
    for _ in range(2):
        assert client.post("/api/competitions/cup/rehearsal").status_code == 202
    assert run_due_jobs(queues=[Queue.GAMES]) == 1
    report = client.get("/api/competitions/cup/rehearsal").json()
    said = " ".join(report["problems"])
    for problem in (
        "“absent”, and none",
        "nobody can join",
        "staff failed in",
        "a1a1",
        "moves at random passed",
    ):
        assert problem in said
    assert [len(stage["rows"]) for stage in report["stages"]] == [3]
    assert "What would go wrong" in client.get("/competitions/cup/manage/rehearsal/").text
    assert (Game.objects.count(), list(Entry.objects.values()), run.event.stages.count()) == (0, entries, 0)


def test_shiri_stands_in_for_nobody_and_plays_where_the_file_names_her():
    now, seated = timezone.now(), set()
    plan = plan_of('[[stages]]\nformat = "gauntlet"\nopponents = ["house:shiri-2"]')
    rehearse(plan, house_opponents(plan), 4, lambda white, black, _: seated.update((white, black)), now)
    assert seated == {"random", "greedy", "shiri-2"}


def test_with_no_time_left_it_still_goes_through_every_stage():
    now = timezone.now()
    found = rehearse(load_plan("hackathon", now), ["random", "greedy"], 40, lambda *_: None, now)
    assert [(len(stage.seeds), stage.finished) for stage in found.state.stages] == [(16, True), (8, True)]
    assert found.problems == [] and "drawn by lot" in found.notes[-1]
