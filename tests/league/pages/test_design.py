import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.template.loader import render_to_string
from django.test import Client
from django.urls import get_resolver
from django.utils import timezone
from django.utils.html import strip_tags

import tiltyard
from tests.league.factories import make_user
from tiltyard.league.design.navigation import MENUS
from tiltyard.league.design.templatetags.design import ago

INLINE = re.compile(
    r"""\sstyle=|<style|\son[a-z]+=|hx-on|<script(?![^>]*(src=|application/json))|src=["'](https?:)?//"""
)


def test_no_template_has_what_the_content_policy_refuses():
    templates = list((Path(tiltyard.__file__).parent / "league").glob("*/templates/**/*.html"))
    assert len(templates) > 50
    assert [path.name for path in templates if INLINE.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("route", sorted({link.route for links in MENUS.values() for link in links}))
def test_every_menu_link_has_a_route(route):
    namespace, _, name = route.rpartition(":")
    resolver = get_resolver().namespace_dict[namespace][1] if namespace else get_resolver()
    assert name in resolver.reverse_dict


def test_only_the_closest_link_is_current_and_the_admin_is_offered_to_organisers_only(client, db):
    client.force_login(make_user("ada"))
    page = client.get("/@/ada/games/").text
    assert re.findall(r'href="([^"]*)" aria-current="page"', page) == ["/@/ada/games/"]
    assert "/admin/" not in page
    client.force_login(make_user(organiser=True))
    assert "/admin/" in client.get("/").text


def test_the_page_for_our_own_failure_needs_no_request_and_no_database():
    assert "Something broke" in render_to_string("500.html")


def test_refusals_are_pages_of_the_site(db):
    client = Client(enforce_csrf_checks=True)
    assert "Nothing here" in client.get("/no/such/page/").text
    assert "That form has expired" in client.post("/accounts/login/").text


def test_a_fields_error_is_beside_it_and_announced(client, db):
    page = client.post("/accounts/signup/", {"username": "a b"}).text
    field = next(part for part in page.split('class="field"') if 'name="username"' in part)
    assert 'value="a b"' in field and 'aria-invalid="true"' in field and 'id="id_username_error"' in field


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (30, "just now"),
        (61, "1 minute ago"),
        (7300, "2 hours ago"),
        (90_000, "1 day ago"),
        (-7300, "in 2 hours"),
    ],
)
def test_ages(seconds, text):
    assert strip_tags(ago(timezone.now() - timedelta(seconds=seconds))) == text
