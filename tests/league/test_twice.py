"""Every form, sent twice, has one effect. The forms are routes/'s POST rows, and more_forms.py's."""

import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest
from django.apps import apps
from django.core.cache import cache
from django.db import connection, transaction
from django.middleware.csrf import get_token
from django.test import Client, RequestFactory
from django.urls import resolve
from django.utils import timezone

from tests.hub_standin import PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tests.league.factories import PASSWORD, make_user, make_version, zip_bytes, zip_upload
from tests.league.more_forms import more_forms
from tests.league.routes import ROLES
from tests.league.test_routes import SUCCESSES, TABLES, load, request_as
from tiltyard import league
from tiltyard.cli import submit
from tiltyard.league.accounts.models import Tally
from tiltyard.league.api.models import Token
from tiltyard.league.api.tokens import create_token
from tiltyard.league.community.models import Category, Topic
from tiltyard.league.entries.models import Version
from tiltyard.league.operations import tables
from tiltyard.league.repeats import receipts
from tiltyard.league.repeats.models import Receipt

pytestmark = pytest.mark.django_db(transaction=True)
TEXT = {"title": "A title", "body": "Some text"}


class Page:
    """What a browser holds once it has a page: its cookies, and that page's CSRF token."""

    def __init__(self, user=None):
        self.client, request = Client(enforce_csrf_checks=True), RequestFactory().get("/")
        if user:
            self.client.force_login(user)
            self.client.get("/inbox/")
        self.token = get_token(request)
        self.client.cookies["csrftoken"] = request.META["CSRF_COOKIE"]

    def reload(self):
        self.token = re.search(r'csrfmiddlewaretoken" value="(\w+)', self.client.get("/inbox/").text)[1]

    def send(self, path, fields=None):
        """As the second click of two does: with the cookies that it had before any answer."""
        client = Client(enforce_csrf_checks=True)
        client.cookies = deepcopy(self.client.cookies)
        return client.post(path, deepcopy(fields or {}) | {"csrfmiddlewaretoken": self.token})


def at_once(send):
    barrier = threading.Barrier(2)

    def in_thread(_):
        barrier.wait()
        try:
            return send()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(in_thread, range(2)))


def dump():
    rows = {}
    for table in apps.get_models(include_auto_created=True):
        tables.write(table, file := io.BytesIO())
        rows[table] = file.getvalue()
    return rows


def restore(rows):
    cache.clear()
    now = dump()
    tables.load((table, io.BytesIO(lines)) for table, lines in rows.items() if lines != now[table])


def effects():
    return {table: lines for table, lines in dump().items() if table not in (Receipt, Tally)}


def counts(rows):
    return {table: lines.count(b"\n") for table, lines in rows.items()}


@pytest.fixture(scope="module")
def _hub_server():
    with StandInHub() as server:
        yield server


@pytest.fixture
def hub(_hub_server, configure):
    configure(hub={"account": PLATFORM_ACCOUNT, "token": PLATFORM_TOKEN, "endpoint": _hub_server.url})
    return _hub_server


def forms_of(table, hub):
    """Each is a user, a path and fields."""
    rows, world = load(table)
    world.hub = hub
    found = more_forms(table, world)
    for route in rows:
        if route.method == "POST" and not route.url(world).startswith("/api/"):
            able = [role for role, status in zip(ROLES, route.statuses, strict=True) if status == 302]
            able += [role for role, status in zip(ROLES, route.statuses, strict=True) if status in SUCCESSES]
            fields = route.data(world) if callable(route.data) else route.data
            role = (
                "owner"
                if (302, "owner") in zip(route.statuses, ROLES, strict=True)
                else next(iter(able), None)
            )
            found += [(getattr(world, role), route.url(world), fields or {})] if role else []
    return rows, world, found


@pytest.mark.parametrize("table", TABLES)
def test_a_form_sent_twice_has_one_effect(table, hub):
    forms, start = forms_of(table, hub)[2], dump()
    changed = set()
    for user, path, fields in forms:
        page = Page(user)
        ready, before = dump(), effects()
        first, once = page.send(path, fields), effects()
        changed |= {resolve(path).view_name} if once != before else set()
        second = page.send(path, fields)
        assert effects() == once, f"{path} {fields}, in turn"
        if once != before and not _ends_session(first):
            assert (second.content, second.get("Location")) == (first.content, first.get("Location")), path
        restore(ready)
        answers = at_once(lambda page=page, path=path, fields=fields: page.send(path, fields))
        assert counts(effects()) == counts(once), f"{path} {fields}, at once"
        assert all(answer.status_code < 400 for answer in answers), path
        restore(start)
    assert changed == {resolve(path).view_name for _, path, _ in forms}, (
        "The others were never put to the test"
    )


def _ends_session(answer):
    return "sessionid" in answer.cookies


@pytest.mark.django_db
def test_every_form_is_sent_twice(hub):
    """A new form has a new address, or a new value of a field that chooses among the forms of one."""
    sent, choices, shown = set(), set(), set()
    for table in TABLES:
        with transaction.atomic():
            rows, world, forms = forms_of(table, hub)
            sent |= {resolve(path.partition("?")[0]).view_name for _, path, _ in forms}
            choices |= {pair for _, _, fields in forms for pair in fields.items()}
            for route in (route for route in rows if route.method == "GET" and "/api/" not in route.where):
                role = next(
                    (
                        role
                        for role, status in reversed([*zip(ROLES, route.statuses, strict=True)])
                        if status == 200
                    ),
                    None,
                )
                page = request_as(getattr(world, role), route, world)[1] if role else ""
                for tag in re.findall(r'<form[^>]*method="post"[^>]*>', page, re.IGNORECASE):
                    action = re.search(r'action="([^"?#]*)', tag)
                    path = urljoin(route.url(world).partition("?")[0], action[1] if action else "")
                    shown.add(resolve(path).view_name)
            transaction.set_rollback(True)
    source = "".join(path.read_text() for path in Path(league.__file__).parent.rglob("*.html"))
    shown |= set(re.findall(r"""method="post"[^>]*action="{% url ['"]([\w:]+)""", source))
    written = set(re.findall(r'name="(do|action|ruling)" value="(\w+)"', source))
    missing = (shown - sent) | (written - choices)
    assert not missing, "Give each a POST row in routes/, or a line in more_forms.py"


@pytest.fixture
def writer():
    Category.objects.create(slug="open", name="Open")
    return make_user()


def start_topic(page, **changes):
    return page.send("/forum/categories/open/new/", TEXT | changes)


def test_the_same_words_from_a_new_page_or_other_words_from_the_same_are_new(writer):
    page = Page(writer)
    start_topic(page), start_topic(page, body="Other text")
    page.reload()
    start_topic(page, body="Other text")
    assert Topic.objects.count() == 3


def test_going_back_to_a_form_after_undoing_it_does_it_again():
    page = Page(user := make_user())
    for choice in ("off", "on", "off"):
        page.send("/inbox/copies/", {"copies": choice})
    user.refresh_from_db()
    assert not user.gets_copies


def test_a_click_that_is_overtaken_by_its_twin_and_the_next_form_is_still_a_repeat(writer, monkeypatch):
    page, claim = Page(writer), receipts.claim

    def claim_late(*arguments):
        monkeypatch.undo()
        start_topic(page), start_topic(page, body="Other text")
        return claim(*arguments)

    monkeypatch.setattr(receipts, "claim", claim_late)
    assert "Idempotent-Replayed" in start_topic(page)
    assert Topic.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again(writer, configure):
    page, fields = Page(writer), {"file": zip_upload()}
    make_version(writer)
    configure(limits={"free_disk_mb": 10**9})
    assert "nearly full" in page.send("/agents/chess/upload/", fields).text
    configure(limits={"free_disk_mb": 0})
    assert page.send("/agents/chess/upload/", fields).status_code == 302


def test_a_late_repeat_says_that_it_did_nothing_and_an_old_receipt_goes(writer):
    page = Page(writer)
    start_topic(page)
    Receipt.objects.update(created_at=timezone.now() - timedelta(minutes=1))
    page.client.cookies.update(start_topic(page).cookies)
    assert "already sent that form" in page.client.get("/forum/").text
    assert not receipts.expired(timezone.now()).exists()
    assert receipts.expired(timezone.now() + timedelta(hours=1)).count() == Topic.objects.count() == 1


def test_a_second_click_shows_the_same_token_which_is_still_not_stored():
    page = Page(make_user())
    shown = {re.search(r"tilt_[\w-]+", page.send("/settings/tokens/", {"name": "CI"}).text)[0] for _ in "12"}
    assert len(shown) == Token.objects.count() == 1
    assert shown.pop().encode() not in b"".join(dump().values())


def test_a_second_click_on_register_is_signed_in_too():
    page = Page()
    fields = {"username": "ada", "agent_name": "Ada", "country": "GB", "email": "a@example.org"}
    answers = at_once(lambda: page.send("/accounts/signup/", fields | {"password1": PASSWORD}))
    assert len({answer.cookies["sessionid"].value for answer in answers}) == 1
    assert all(answer.cookies["sessionid"]["httponly"] for answer in answers)


def test_a_request_whose_process_died_can_be_sent_again_after_a_while(writer, monkeypatch):
    monkeypatch.setattr(receipts, "_PATIENCE_S", 0)
    page = Page(writer)
    start_topic(page)
    Topic.objects.all().delete()
    Receipt.objects.update(answer="")
    assert start_topic(page).status_code == 409
    Receipt.objects.update(created_at=timezone.now() - timedelta(minutes=6))
    assert (start_topic(page).status_code, Topic.objects.count()) == (302, 1)


def test_an_idempotency_key_stands_for_one_request_of_one_user():
    ada, bob = (create_token(make_user(), "test") for _ in "12")
    packed = zip_bytes({"agent.py": "one = 1"})

    def upload(token, key, content=packed):
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
        return Client(headers=headers).post("/api/agents/chess/upload", {"file": io.BytesIO(content)})

    answers = [*at_once(lambda: upload(ada, "a")), upload(ada, "a")]
    assert {(answer.status_code, answer.content) for answer in answers} == {(202, answers[0].content)}
    assert sum("Idempotent-Replayed" in answer for answer in answers) == 2
    assert upload(ada, "a", zip_bytes({"agent.py": "two = 2"})).status_code == 422
    assert Version.objects.count() == 1
    assert [upload(ada, "b", b"no zip").status_code, upload(ada, "b").status_code] == [409, 202]
    assert upload(bob, "a").json()["id"] != answers[0].json()["id"]
    assert [upload(ada, key).status_code for key in ("", "k" * 256)] == [400, 400]
    Token.objects.all().delete()
    assert upload(ada, "a").status_code == 401


@pytest.fixture(scope="module")
def web(migrated_site, tmp_path_factory):
    with migrated_site(tmp_path_factory.mktemp("web"), arguments=["--no-worker"]) as site:
        site.token, site.session = site.run("""
            from django.test import Client
            from tiltyard.league.api.tokens import create_token
            (client := Client()).force_login(ada := make_user("ada"))
            result = create_token(ada, "test"), client.cookies["sessionid"].value
        """)
        yield site


def test_a_browser_that_drops_its_first_click_gets_that_clicks_answer(web):
    with web.client(cookies={"sessionid": web.session}) as client:
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get("/settings/tokens/").text)[1]
        fields = {"csrfmiddlewaretoken": token, "name": "Clicked twice"}
        # From before the request has been read, to after it has been answered.
        for patience_s in (0.001, 0.003, 0.01, 0.02, 0.04, 0.1):
            fields["name"] += "!"
            with suppress(httpx.ReadTimeout):
                client.post("/settings/tokens/", data=fields, timeout=httpx.Timeout(60, read=patience_s))
            assert 'id="secret"' in client.post("/settings/tokens/", data=fields).text
        assert client.get("/settings/tokens/").text.count("Clicked twice") == 6


def test_submit_sends_again_when_its_answer_is_lost_and_makes_one_version(web, tmp_path, monkeypatch, capsys):
    deliver, lost = httpx.HTTPTransport.handle_request, []

    def lose_first_upload(transport, request):
        response = deliver(transport, request)
        if request.method == "POST" and not lost:
            lost.append(response.close())
            raise httpx.ReadError("The connection was reset.")
        return response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lose_first_upload)
    monkeypatch.setattr(submit, "_RETRY_S", 0)
    (packed := tmp_path / "agent.zip").write_bytes(zip_bytes({"agent.py": "one = 1"}))
    submit.command(packed, web.url, web.token, wait=False)
    assert lost and "It is version 1:" in capsys.readouterr().out
    with web.client(headers={"Authorization": f"Bearer {web.token}"}) as client:
        assert len(client.get("/api/agents/chess/versions").json()) == 1
