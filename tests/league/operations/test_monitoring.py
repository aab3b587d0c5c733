import json
import logging
from dataclasses import asdict
from datetime import timedelta

import psycopg
import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.league.factories import finish, make_game, make_user
from tiltyard.faults import InputError
from tiltyard.league import disk, logs, services
from tiltyard.league.accounts import middleware
from tiltyard.league.config import SiteConfig
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job, Worker, Workers
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.play.results import record_fault
from tiltyard.rulesets import load_rules
from tiltyard.work.pool import Node

pytestmark = pytest.mark.django_db


@pytest.fixture
def busy_site():
    working = Worker.objects.create(name="east", cores=4, queues=["games"])
    Worker.objects.create(name="west", cores=2, withdrawn="Its disk is <b>full</b>.")
    Worker.objects.create(name="north", cores=8, heartbeat_at=timezone.now() - timedelta(hours=1))
    finish(make_game())
    record_fault(make_game().pk, 1, "The referee <script>stalled.")
    Job.objects.all().delete()
    make_game(), make_game()
    Job.objects.filter(pk=Job.objects.first().pk).update(worker=working, delivered_at=timezone.now())


def test_metrics_need_the_token_and_count_what_there_is(client, configure, busy_site):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    configure(metrics_token="open sesame")
    assert client.get("/metrics", headers={"Authorization": "Bearer öpen"}).status_code == 401
    text = client.get("/metrics", headers={"Authorization": "Bearer open sesame"}).text
    samples = {
        " ".join([sample.name.removeprefix("tiltyard_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        "workers working": 1,
        "workers withdrawn": 1,
        "workers silent": 1,
        "cores": 6,
        "cores_busy": 1,
    }
    expected |= {
        "jobs_waiting games": 1,
        "jobs_running games": 1,
        "queue_workers games": 1,
        "platform_faults": 1,
    }
    expected |= {"games finished": 1, "games cancelled": 1, "games queued": 2}
    assert {name: samples[name] for name in expected} == expected


def test_the_status_page_shows_workers_and_faults_as_text(client, busy_site):
    client.force_login(make_user(organiser=True))
    page = client.get("/status/").text
    for shown in (
        "east",
        "1 of 6",
        "Its disk is &lt;b&gt;full",
        "The referee &lt;script&gt;stalled.",
        "silent",
    ):
        assert shown in page


def test_health_follows_the_database(client, monkeypatch):
    assert client.get("/healthz").json() == {"status": "ok", "workers": 0}

    def refuse(self, now):
        raise OperationalError

    monkeypatch.setattr(Workers, "alive", refuse)
    assert client.get("/healthz").status_code == 503


def test_every_json_line_about_a_game_has_its_id(caplog):
    game = make_game()
    caplog.handler.setFormatter(logs.JsonFormatter())
    run_due_jobs(queues=[Queue.GAMES])
    logging.getLogger("tiltyard").warning('later\n{"game": 0}')
    *about_game, later = map(json.loads, caplog.text.splitlines())
    assert {(line["game"], line["job"]) for line in about_game} == {
        (game.pk, f"play.play_game({game.pk}, 1)")
    }
    assert (later["message"], "game" in later) == ('later\n{"game": 0}', False)


@pytest.mark.parametrize(
    "url", ["mysql://a:hunter2@b/c", "postgresql://a:hunter2@b", "postgresql://a:hunter2%@b/c"]
)
def test_a_bad_database_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="postgresql://USER") as caught:
        services.postgresql(SiteConfig(database_url=url))
    assert "hunter2" not in str(caught.value)


def test_a_database_url_keeps_its_own_options():
    found = services.postgresql(SiteConfig(database_url="postgres://a:p%40ss@db:6432/c?sslmode=verify-full"))
    assert (found["PASSWORD"], found["PORT"], found["OPTIONS"]["sslmode"]) == ("p@ss", "6432", "verify-full")


def test_a_database_that_has_no_room_fails_the_health_check(monkeypatch):
    def refuse(*_):
        raise OperationalError from psycopg.errors.DiskFull()

    monkeypatch.setattr(disk, "_full_until", 0)
    monkeypatch.setattr(middleware, "spend_for_request", refuse)
    client = Client(raise_request_exception=False)
    answer = client.post("/api/challenges")
    assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (507, True)
    assert client.get("/healthz").status_code == 503


def test_the_status_page_shows_a_clusters_nodes_and_warns_of_their_speeds(client):
    nodes = [Node("east", 4, 8192, "bubblewrap", 1), Node("west", 4, 8192, "bubblewrap", 2)]
    nodes.append(Node("north", 2, 4096, "none", 1, "It has <no> sandbox."))
    feeder = Worker.objects.create(name="site", home="here")
    state = {"queues": ["games"], "cores": 10, "nodes": list(map(asdict, nodes))}
    Worker.objects.create(name="cluster at head:6379", home="here", fed_by=feeder, **state)
    Worker.objects.create(name="standing by", home="there", fed_by=feeder)
    make_game(rules=load_rules("agl").changed(min_speed=5))
    client.force_login(make_user(organiser=True))
    page = client.get("/status/").text
    for text in (
        "cluster at head:6379",
        "0 of 10",
        "It has &lt;no&gt; sandbox.",
        "from 1 (east) to 2 (west)",
    ):
        assert text in page
    assert "Games wait for a machine with a speed from 5" in page and "standing by" not in page
