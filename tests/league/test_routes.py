"""Walks every route as a stranger, another user, the owner and an organiser. The tables are in routes/."""

import importlib
import pkgutil
import re
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from django.contrib import admin
from django.core.cache import cache
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve, reverse

from tests.league import routes
from tests.league.routes import ROLES, SECRETS, SIGN_IN, Route, World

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
        is_read = not (response.streaming and response.is_async)
        text = response.getvalue().decode(errors="replace") if is_read else ""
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
