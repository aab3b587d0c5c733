"""Planning, files and scheduling, without playing."""

import subprocess
import threading
from dataclasses import replace

import pytest

from tests.support import write_files
from tests.workbench.commands import MATE_IN_ONE, shuffler
from tests.workbench.games import record_of
from tiltyard.cli.match.text import verdict
from tiltyard.faults import InputError
from tiltyard.records import jsonl
from tiltyard.scoring.sprt import Sprt
from tiltyard.scoring.tally import Tally
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.match.playing import play_games
from tiltyard.workbench.match.setup import MatchRequest, plan_match
from tiltyard.workbench.revisions import export_revision


def ended(spec, **fields):
    return record_of(fen=spec.start_fen, number=spec.number, tags=spec.tags, sandbox="none", **fields)


def begin(request, sandbox="none"):
    notices = []
    return request.files.begin(plan_match(request), sandbox, lambda record: None, notices.append), notices


@pytest.fixture
def begun(here):
    """A match of four games that has played the first and the third."""
    files = MatchFiles(here / "bot/g.jsonl", here / "bot/g.pgn", resume=True)
    request = MatchRequest(first=shuffler(here / "bot"), second="house:random", games=4, files=files)
    match = plan_match(request)
    for number in (3, 1):
        files.write(ended(match.spec(number)))
    return request


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"second": "house:greedy"}, "the second agent changed"),
        ({"clock": "1+0"}, "the clock changed"),
        ({"overrides": ["ply_cap=9"]}, "the rules"),
        ({"seed": -1}, "the seed changed"),
        ({"fen": MATE_IN_ONE}, "the openings changed"),
        ({"snapshot": True}, "the snapshot setting changed"),
        ({"test": Sprt(0, 5)}, "bounds changed"),
        ({"games": 2}, "already holds game 3"),
    ],
)
def test_resuming_refuses_other_settings_and_touches_nothing(begun, here, change, message):
    before = {path: path.read_bytes() for path in (here / "bot").iterdir()}
    with pytest.raises(InputError, match=message):
        begin(replace(begun, **change))
    assert {path: path.read_bytes() for path in (here / "bot").iterdir()} == before


def test_resuming_refuses_another_build_or_sandbox(begun, here):
    with pytest.raises(InputError, match="the sandbox changed"):
        begin(begun, "bubblewrap")
    shuffler(here / "bot", "# changed")
    with pytest.raises(InputError, match="the first agent changed"):
        begin(begun)


def test_resuming_plays_cancelled_games_again_and_may_add_more(begun, here):
    begun.files.write(ended(plan_match(begun).spec(2), result="*", termination="cancelled"))
    (here / "bot/g.review.html").write_text("a review")
    assert begin(replace(begun, games=8))[0] == {1, 3}
    assert [record.number for record in jsonl.read(begun.files.jsonl)] == [3, 1]
    assert begun.files.pgn.read_text().count("[Event") == 2


def test_a_forgotten_resume_loses_no_game(begun, here):
    fresh = replace(begun, files=replace(begun.files, resume=False))
    digest = plan_match(fresh).tags["match.first"]
    played, notices = begin(fresh)
    assert (played, begun.files.jsonl.read_text()) == (set(), "")
    assert len(jsonl.read(here / "bot/g.old1.jsonl")) == 2
    assert "g.old1.jsonl" in notices[0]
    assert plan_match(fresh).tags["match.first"] == digest


def test_two_matches_cannot_share_a_file(begun):
    with begun.files.claimed(), pytest.raises(InputError, match="another match"), begun.files.claimed():
        pass


class Scripted:
    """Stands in for the supervisor, and cancels the games that it is told to."""

    def __init__(self, *cancelling):
        self.cancelling, self.asked = list(cancelling), []

    def play(self, spec, **_):
        self.asked.append(spec.number)
        if spec.number in self.cancelling:
            self.cancelling.remove(spec.number)
            return ended(spec, result="*", termination="cancelled")
        return ended(spec)


def test_a_game_that_is_cancelled_twice_ends_the_match():
    match, supervisor = (
        plan_match(MatchRequest(first="house:random", second="house:random", games=9)),
        Scripted(1, 3, 3),
    )
    games = play_games(supervisor, match, concurrency=1, stop=threading.Event(), played={2})
    assert [(game.number, game.termination) for game in games] == [(1, "checkmate"), (3, "cancelled")]
    assert supervisor.asked == [1, 1, 3, 3]


def test_games_run_at_once_and_each_is_played_once():
    together = threading.Barrier(4, timeout=60)

    class Parallel:
        def play(self, spec, **_):
            together.wait()
            return ended(spec)

    match = plan_match(MatchRequest(first="house:random", second="house:random", games=40))
    games = play_games(Parallel(), match, concurrency=4, stop=threading.Event())
    assert sorted(game.number for game in games) == list(range(1, 41))


@pytest.mark.parametrize(
    ("bounds", "results", "words"),
    [
        ((0, 50), ["0-1", "1-0"], "is weaker than house:greedy"),
        ((0, 50), ["1/2-1/2"], "any gain is less than 50 Elo"),
        ((-50, 0), ["1/2-1/2"], "is not weaker than house:greedy by as much as 50 Elo"),
        ((0, 1), ["1/2-1/2"], "No verdict"),
    ],
)
def test_the_verdict_says_only_what_was_shown(bounds, results, words):
    match = plan_match(MatchRequest(first="house:random", second="house:greedy", test=Sprt(*bounds)))
    tally = Tally(match.test)
    for index in range(100):
        tally.add(record_of(number=index + 1, result=results[index % len(results)]))
    assert words in verdict(match, match.test, tally)


def test_a_revision_is_exported_whole_and_the_work_tree_is_left_alone(here):
    repo = write_files(
        here / "repo",
        {"old bot/agent.py": "1", "old bot/w.bin": "2", ".gitattributes": "*.bin export-ignore"},
    )

    def git(*words):
        return subprocess.check_output(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *words], cwd=repo
        )

    git("init", "-q"), git("add", "."), git("commit", "-m", "first"), git("mv", "old bot", "new")
    before = git("status", "--short")
    folder = export_revision("git:HEAD:repo/old bot", here, here / "scratch")
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"agent.py": "1", "w.bin": "2"}
    assert git("status", "--short") == before
    for index, (reference, message) in enumerate(
        [
            ("git:nope:repo", "no revision 'nope'"),
            ("git:--all:repo", "no revision"),
            ("git:HEAD:repo/new", "not a folder"),
            ("git:HEAD", "not in a git repo"),
        ]
    ):
        with pytest.raises(InputError, match=message):
            export_revision(reference, here, here / f"scratch{index}")
