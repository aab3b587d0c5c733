"""Which job a worker claims."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.league.factories import make_game, make_user
from tiltyard.league.jobs import Priority, Queue
from tiltyard.league.jobs.claims import Claimer
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.jobs.registry import JOBS, JobType
from tiltyard.rulesets import load_rules

pytestmark = pytest.mark.django_db
WORK = JobType("test.work", Queue.GAMES, 0, 0, None)


class Machine:
    def __init__(self, cores, memory_mb=8000, queues=tuple(Queue), **more):
        self.queues, self.held = queues, []
        row = Worker.objects.create(cores=cores, memory_mb=memory_mb, queues=list(queues), **more)
        self.claimer = Claimer(row)

    def fill(self):
        """The names of the jobs that it took."""
        before = len(self.held)
        while job := self.claimer.claim(self.queues, self.held, timezone.now()):
            self.held.append(job)
        return [job.arguments[0] for job in self.held[before:]]

    def finish_one(self):
        self.held.pop(0).delete()
        return self.fill()


def add(name, count=1, **options):
    for number in range(count):
        WORK.enqueue(name, number, **{"priority": Priority.BULK, "owner": name} | options)


def test_a_live_game_and_a_validation_take_the_next_free_cores_ahead_of_a_round():
    machine = Machine(2)
    add("round", 50)
    assert machine.fill() == ["round", "round"]
    add("upload", queue=Queue.VALIDATION, priority=Priority.NORMAL)
    add("live", priority=Priority.LIVE)
    assert machine.fill() == []
    assert [machine.finish_one() for _ in range(3)] == [["live"], ["upload"], ["round"]]


def test_a_silent_mail_server_and_a_silent_hub_leave_room_for_pairing():
    machine = Machine(2)
    for name in ("accounts.send_letter", "hub.save_repos", "language_models.inspect"):
        for number in range(8):
            JOBS[name].enqueue(name, number)
    assert machine.fill() == ["accounts.send_letter"] * 2 + ["hub.save_repos"] * 3
    JOBS["events.direct"].enqueue("pairing")
    assert machine.fill() == ["pairing"]
    assert machine.finish_one() == ["accounts.send_letter"]


def test_accounts_take_turns_however_much_one_has_queued():
    machine = Machine(1)
    for name, count in (("greedy", 30), ("modest", 2)):
        add(name, count, queue=Queue.ANALYSIS, priority=Priority.NORMAL)
    order = machine.fill() + [name for _ in range(4) for name in machine.finish_one()]
    assert order == ["greedy", "modest", "greedy", "modest", "greedy"]


@pytest.mark.parametrize("cores", [1, 2, 8])
def test_one_accounts_urgent_work_leaves_a_round_half_of_the_cores(cores):
    machine = Machine(cores)
    add("round", 30)
    add("greedy", 30, priority=Priority.LIVE)
    order = machine.fill() + [name for _ in range(16) for name in machine.finish_one()]
    assert order[0] == "greedy"
    assert order.count("round") >= len(order) // 2


def test_an_account_may_have_every_core_that_nobody_else_wants():
    add("greedy", 9, priority=Priority.LIVE)
    assert len(Machine(4).fill()) == 4


def test_a_pondering_game_goes_to_a_worker_with_a_pair_of_cores():
    small, large = Machine(1), Machine(5)
    add("pondering", 3, cores=2)
    add("plain")
    assert (small.fill(), large.fill()) == (["plain"], ["pondering"] * 2)


def test_a_small_worker_plays_it_alone_once_no_larger_one_is_left():
    small, large = Machine(1), Machine(2)
    add("pondering", 2, cores=2)
    assert small.fill() == []
    Worker.objects.filter(pk=large.claimer.worker.pk).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    assert small.fill() == ["pondering"]


def test_one_core_games_cannot_starve_a_pondering_one():
    machine = Machine(2)
    add("round", 9)
    machine.fill()
    add("pondering", cores=2, priority=Priority.LIVE)
    assert [machine.finish_one() for _ in range(2)] == [[], ["pondering"]]


def test_memory_bounds_games_and_chores_need_no_core():
    add("heavy", 5, memory_mb=3000)
    add("mail", queue=Queue.CHORES)
    add("later", queue=Queue.CHORES, delay_s=60)
    assert Machine(8, queues=[Queue.ANALYSIS]).fill() == []
    assert Machine(8).fill() == ["mail", "heavy", "heavy"]


@pytest.mark.parametrize(("rules", "cores"), [("chessathon", 2), ("agl", 1)])
def test_a_games_job_says_what_it_needs(rules, cores):
    make_game(rules=load_rules(rules))
    job = Job.objects.get(queue=Queue.GAMES)
    assert (job.cores, job.memory_mb) == (cores, 2 * load_rules(rules).memory_mb)


def test_every_job_runs_once_and_no_worker_is_overfull():
    @settings(max_examples=15, deadline=None, derandomize=True, database=None)
    @given(
        st.lists(
            st.tuples(st.sampled_from("abc"), st.sampled_from(Priority), st.integers(1, 2)), max_size=10
        ),
        st.lists(st.integers(1, 4), min_size=1, max_size=3),
    )
    def check(jobs, sizes):
        Worker.objects.all().delete()
        for number, (owner, priority, cores) in enumerate(jobs):
            add(number, owner=owner, priority=priority, cores=cores)
        machines, started = list(map(Machine, sizes)), []
        for _ in jobs:
            for machine, size in zip(machines, sizes, strict=True):
                started += machine.finish_one() if machine.held else machine.fill()
                assert sum(job.cores for job in machine.held) <= max(size, 2 * (max(sizes) == 1))
        assert sorted(started) == list(range(len(jobs)))
        Job.objects.all().delete()

    check()


@pytest.mark.django_db(transaction=True)
def test_workers_that_claim_at_once_never_share_a_job():
    add("round", 40)
    machines = [Machine(40) for _ in range(4)]
    threads = [threading.Thread(target=lambda m=m: (m.fill(), connection.close())) for m in machines]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    taken = [job.pk for machine in machines for job in machine.held]
    assert sorted(taken) == sorted(Job.objects.values_list("pk", flat=True))


def refusing(cores):
    machine = Machine(cores)
    machine.claimer.worker.refusal, machine.claimer.worker.home = "No control groups.", "here"
    machine.claimer.worker.save()
    return machine


def test_a_worker_that_refuses_entrants_code_leaves_it_to_one_that_is_only_restarting():
    for queue in Queue:
        add(queue.value, queue=queue)
    good, gapped = Machine(8), refusing(8)
    an_hour_ago = timezone.now() - timedelta(hours=1)
    Worker.objects.filter(refusal="").update(heartbeat_at=an_hour_ago, stopped_at=an_hour_ago)
    assert set(gapped.fill()) == {"analysis", "chores", "background"}
    assert set(good.fill()) == {"games", "validation", "serving"}


def test_a_worker_that_refuses_answers_what_nobody_else_would_take():
    Worker.objects.create(home="here", queues=list(Queue))
    Machine(1, queues=[Queue.GAMES])
    add("game")
    add("upload", queue=Queue.VALIDATION)
    assert refusing(2).fill() == ["upload"]


def test_a_large_game_is_not_left_to_a_worker_that_refuses_it():
    refusing(8)
    add("pondering", cores=2)
    assert Machine(1).fill() == ["pondering"]


def test_work_that_shares_cores_starts_at_once_up_to_its_limits():
    machine = Machine(2, memory_mb=30_000)
    add("round", 9)
    assert machine.fill() == ["round", "round"]
    add("upload", 3, queue=Queue.VALIDATION, cores=0)
    assert machine.fill() == ["upload"] * 2
    add("paced", 20, cores=0, memory_mb=1000)
    assert machine.fill() == ["paced"] * 14
    Job.objects.all().delete()
    add("paced", 20, cores=0, memory_mb=1000)
    assert Machine(2, memory_mb=3000).fill() == ["paced"] * 3


def test_analysis_leaves_a_core_to_the_games_that_share():
    add("paced", cores=0, priority=Priority.LIVE)
    add("review", 5, queue=Queue.ANALYSIS)
    assert Machine(3).fill() == ["paced", "review", "review"]


def test_a_game_that_someone_waits_for_is_counted_as_no_core():
    make_game(created_by=make_user())
    assert Job.objects.get(queue=Queue.GAMES).cores == 0


def test_a_game_waits_for_a_machine_in_its_range_of_speeds():
    game = make_game(rules=load_rules("agl").changed(min_speed=1.5, max_speed=3))
    feeder = Worker.objects.create()
    nodes = [{"speed": 1, "refusal": ""}, {"speed": 2, "refusal": "Its disk is full."}]
    for slow_or_fast in (Machine(2, speed=1), Machine(2, speed=4), Machine(2, fed_by=feeder, nodes=nodes)):
        assert slow_or_fast.fill() == []
    assert Machine(2, fed_by=feeder, nodes=[*nodes, {"speed": 2, "refusal": ""}]).fill() == [game.pk]


def test_a_cluster_takes_one_order_more_than_fits():
    add("game", 9)
    cluster = Machine(3, fed_by=Worker.objects.create())
    assert (len(cluster.fill()), len(cluster.finish_one())) == (4, 1)
