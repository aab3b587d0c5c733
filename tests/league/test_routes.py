"""Walks every route as a stranger, another user, the owner and an organiser. The tables are in routes/."""

import copy
import importlib
import pkgutil
import re
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from asgiref.sync import async_to_sync
from django.contrib import admin
from django.core.cache import cache
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve, reverse

from tests.league import routes
from tests.league.events.running import SWISS, Run
from tests.league.factories import make_user
from tests.league.routes import ROLES, SECRETS, SIGN_IN, Route, World
from tiltyard.league.entries.models import Competition, Entrant
from tiltyard.league.events.models import Event

pytestmark = pytest.mark.django_db

SUCCESSES = (200, 201, 202, 204, 302)
TABLES = sorted(module.name for module in pkgutil.iter_modules(routes.__path__))


def load(name):
    """The table's rows, and a world that is ready for them."""
    table, world = importlib.import_module(f"{routes.__name__}.{name}"), World()
    if hasattr(table, "prepare"):
        table.prepare(world)
    return table.ROUTES, world


def all_patterns(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern).removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from all_patterns(pattern.url_patterns, route)
        else:
            yield route


def body_of(response):
    async def read():
        return b"".join([part async for part in response])

    raw = async_to_sync(read)() if response.streaming and response.is_async else response.getvalue()
    return raw.decode(errors="replace")


def request_as(user, route, world, *, with_csrf=True):
    """Returns the status and the text. Nothing that the request changes is kept."""
    cache.clear()
    client = Client(enforce_csrf_checks=not with_csrf, headers=route.headers)
    body = route.data if route.json is None else route.json
    body = body(world) if callable(body) else body
    options = {} if route.json is None else {"content_type": "application/json"}
    with transaction.atomic():
        if user:
            client.force_login(user)
        response = getattr(client, route.method.lower())(
            route.url(world), *[body] * (body is not None), **options
        )
        text = "" if response.get("Content-Type") == "text/event-stream" else body_of(response)
        transaction.set_rollback(True)
    assert "default-src" in response["Content-Security-Policy"]
    if urlsplit(response.get("Location", "")).path in (reverse("account_login"), reverse("admin:login")):
        return SIGN_IN, text
    return response.status_code, text


@pytest.mark.parametrize("table", TABLES)
def test_each_person_gets_what_the_table_says(table):
    rows, world = load(table)
    wrong = []
    for route in rows:
        name = f"{route.method} {route.url(world)}"
        answers = [request_as(getattr(world, role), route, world) for role in ROLES]
        if (statuses := tuple(status for status, _ in answers)) != route.statuses:
            wrong.append(f"{name}: {statuses}, not {route.statuses}")
        for role, (_, text) in zip(ROLES[:2], answers, strict=False):
            wrong += [f"{name} shows {secret!r} to the {role}" for secret in SECRETS if secret in text]
        if route.method != "GET":
            forged, _ = request_as(world.organiser, route, world, with_csrf=False)
            wrong += [f"{name} takes a session without a CSRF token"] * (forged not in (403, 404, 405))
    assert not wrong, "\n".join(wrong)


def hide_competitions(world):
    """Makes each private, and points the world's games, entry and version into one. Returns a like world."""
    run = Run(world.organiser, SWISS, slug="hush")
    team = run.join(world.owner)
    version = run.add_version(team)
    run.enter(3)
    over, live = run.begin()
    run.finish(over)
    for event in Event.objects.all():
        event.values |= {"name": "Hush", "visibility": "private"}
        event.save()
        Competition.objects.filter(event=event).update(name="Hush", is_private=True)
    Entrant.objects.filter(kind="team").update(name="Hush team")
    hidden = copy.copy(world)
    hidden.game, hidden.practice, hidden.rated = over.game, live.game, live.game
    hidden.version, hidden.entry = version, team.entry
    return hidden


def leaks(route, world, hidden, outsider):
    url = route.url(hidden)
    is_about_it = url != route.url(world) or re.search(r"competition(s/|=)(cup|gcc)|/models/", url)
    twin = re.sub(r"(?<=[/=])\d+", "999999", re.sub("cup|gcc", "none", url))
    for role, user in (("stranger", None), ("outsider", outsider)):
        status, text = request_as(user, route, hidden)
        if re.search(
            rf"Hush|The Cup|/competitions/hush|/games/({hidden.game.pk}|{hidden.rated.pk})/\"",
            text.replace(url, ""),
        ):
            yield f"{route.method} {url} shows it to the {role}"
        if is_about_it and status != request_as(user, replace(route, where=twin), hidden)[0]:
            yield f"{route.method} {url} answers the {role} {status}, unlike {twin}"


@pytest.mark.slow
def test_no_route_shows_an_outsider_anything_of_a_private_competition(client):
    wrong = []
    for table in TABLES:
        with transaction.atomic():
            rows, world = load(table)
            hidden, outsider = hide_competitions(world), make_user("outsider")
            wrong += [leak for route in rows for leak in leaks(route, world, hidden, outsider)]
            transaction.set_rollback(True)
    assert not wrong, "\n".join(wrong)
    test_every_route_is_in_a_table(client)


def test_every_route_is_in_a_table(client):
    walked = set()
    for table in TABLES:
        with transaction.atomic():
            rows, world = load(table)
            walked |= {(route.method, urlsplit(route.url(world)).path) for route in rows}
            transaction.set_rollback(True)
    covered = {resolve(path).route.removeprefix("^") for _, path in walked}
    missing = {route for route in all_patterns() if not route.startswith("admin/")} - covered
    # One route of the API serves several methods.
    for template, operations in client.get("/api/openapi.json").json()["paths"].items():
        shape = re.sub(r"\{\w+\}", ".+", template)
        methods = {method.lower() for method, path in walked if re.fullmatch(shape, path)}
        missing |= {f"{method.upper()} {template}" for method in set(operations) - methods}
    assert not missing, "In no table of tests/league/routes/:\n" + "\n".join(sorted(missing))


def test_the_admin_is_for_organisers_only():
    world = World()
    paths = {
        "/" + re.sub(r"\(\?P<\w+>([a-z_]+)\|[^)]*\)", r"\1", re.sub(r"<\w+:\w+>", "1", route)).rstrip("$")
        for route in all_patterns()
        if route.startswith("admin/") and "<url>" not in route
    }
    assert len(paths) > len(admin.site._registry)
    for path in sorted(paths - {"/admin/logout/", "/admin/login/"}):
        statuses = [request_as(getattr(world, role), Route(path, ()), world)[0] for role in ROLES]
        assert statuses[:3] == [SIGN_IN] * 3, path
        assert statuses[3] in (200, 302, 403, 404), path
    assert [request_as(user, Route("admin:login", ()), world)[0] for user in (None, world.owner)] == [
        SIGN_IN,
        403,
    ]


@pytest.mark.parametrize("table", TABLES)
def test_a_very_long_text_in_any_field_is_no_failure_of_ours(table):
    rows, world = load(table)
    for route in rows:
        kind = "data" if route.json is None else "json"
        body = getattr(route, kind)
        body = body(world) if callable(body) else body
        user = getattr(world, ROLES[min(range(4), key=lambda role: route.statuses[role] not in SUCCESSES)])
        for name in [name for name, value in (body or {}).items() if isinstance(value, str)]:
            status, _ = request_as(user, replace(route, **{kind: body | {name: "a" * 51_000}}), world)
            assert status == SIGN_IN or status < 500, f"{route.url(world)}: {name}"


def test_a_very_long_login_name_is_refused(client):
    answer = client.post(reverse("account_login"), {"login": "a" * 51_000, "password": "any"})
    assert "too long to be a username" in answer.text
