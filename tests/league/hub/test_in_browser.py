"""A real server, its real clients, real sandboxes and Chromium, against the stand-in Hub."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab
from tests.hub_standin import CLIENT_ID, CLIENT_SECRET, PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tests.league.factories import PASSWORD
from tests.league.hub.people import BOOK, MODEL

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def hub():
    with StandInHub() as server:
        yield server


@pytest.fixture(scope="module")
def site(migrated_site, hub, tmp_path_factory):
    config = {"ENDPOINT": hub.url, "ACCOUNT": PLATFORM_ACCOUNT, "TOKEN": PLATFORM_TOKEN}
    config |= {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
    environment = {f"TILTYARD_HUB_{key}": value for key, value in config.items()}
    with migrated_site(tmp_path_factory.mktemp("site"), env=environment) as running:
        yield running
        assert PLATFORM_TOKEN not in running.log


@pytest.fixture
def tabs():
    expect.set_options(timeout=120_000)
    with chromium() as browser, open_tab(browser) as first, open_tab(browser) as second:
        yield first, second
    expect.set_options(timeout=None)


def expect_next(tab, title):
    expect(tab.locator("[aria-current=step] summary")).to_contain_text(title)


def save_repos(tab, model, data=""):
    tab.get_by_label("Model repo").fill(model)
    tab.get_by_label("Data repo").fill(data)
    tab.get_by_role("button", name="Save repos").click()


def play(host, visitor, site):
    host.get_by_role("link", name="Find a game").click()
    host.get_by_role("button", name="Create a challenge").click()
    visitor.goto(f"{site.url}/lobby/")
    visitor.get_by_role("link", name="Join").click()
    visitor.get_by_role("button", name="Start the game").click()
    # The host's Lobby sends it to the game at its next poll, which would interrupt any other navigation.
    for tab in (visitor, host):
        expect(tab.locator(".outcome")).to_contain_text(re.compile("1–0|0–1|½–½"))


def set_up_full_account(tab, site, hub, name):
    tab.goto(f"{site.url}/accounts/signup/")
    for label, text in {
        "Username": name,
        "Agent name": f"{name} bot",
        "Email": f"{name}@example.org",
    }.items():
        tab.get_by_label(label).fill(text)
    tab.get_by_label("Country").select_option(label="New Zealand")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_label("Password").press("Enter")
    tab.get_by_role("link", name="Connect a Hugging Face repo").first.click()

    expect_next(tab, "Create your Hugging Face repos")
    model = hub.add(f"{name}/bot", MODEL, gated="manual")
    data = hub.add(f"{name}/book", BOOK, kind="dataset")
    save_repos(tab, f"https://huggingface.co/{name}/bot", data.id)
    expect(tab.get_by_text(f"has not approved {PLATFORM_ACCOUNT}")).to_be_visible()
    model.approved.add(PLATFORM_ACCOUNT)
    tab.get_by_role("button", name="Save repos").click()

    expect_next(tab, "Prove that they are yours")
    tab.get_by_role("button", name="Verify ownership").click()
    expect(tab.get_by_role("alert")).to_contain_text("has no AGL_VERIFY.txt")
    for repo in (model, data):
        repo.push({"AGL_VERIFY.txt": f"{tab.locator('#ownership-code').inner_text()}\r\n".encode("utf-16")})
    tab.get_by_role("button", name="Verify ownership").click()

    expect_next(tab, "Run Diagnostics")
    tab.get_by_role("button", name="Run Diagnostics").click()
    expect(tab.locator("pre.log")).to_contain_text(BOOK["book.txt"])
    expect(tab.locator("[data-outcome=pass]")).to_have_count(7)
    assert PLATFORM_TOKEN not in tab.content()
    tab.locator(".tabs").get_by_role("link", name="Gladiator").click()
    expect_next(tab, "Play rated games")


def test_a_full_account_takes_all_seven_steps(site, hub, tabs):
    for tab, name in zip(tabs, ("ada", "bob"), strict=True):
        set_up_full_account(tab, site, hub, name)
    play(*tabs, site)
    tabs[0].goto(f"{site.url}/gladiator/")
    expect(tabs[0].get_by_text("Qualifying games: 1 of 30")).to_be_visible()


def test_a_guest_goes_from_sign_in_to_a_finished_game(site, hub, tabs):
    hub.requests.clear()
    for tab, name in zip(tabs, ("cy", "di"), strict=True):
        hub.visitor = {"sub": f"id-of-{name}", "preferred_username": name}
        hub.add(f"{name}/bot", MODEL)
        tab.goto(site.url)
        tab.get_by_role("link", name="Play as a guest").click()
        tab.get_by_role("button", name="Continue with Hugging Face").click()
        tab.get_by_role("link", name="Authorize").click()
        expect_next(tab, "Connect your public repo")
        save_repos(tab, f"{name}/bot")
        expect(tab.get_by_text("Preparing your model...")).to_be_visible()
        expect_next(tab, "Play practice games")
    play(*tabs, site)
    assert PLATFORM_TOKEN not in {token for _, path, token in hub.requests if "/ada/" not in path}
