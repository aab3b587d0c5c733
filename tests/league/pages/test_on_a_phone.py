"""At 390 px, in Chromium, with the longest names that the site allows."""

import pytest
from playwright.sync_api import expect

from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import make_game, make_user, make_version, record_for
from tiltyard.league.lobby.challenges import Terms, create_challenge
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.play.results import record_result
from tiltyard.records.game import Failure

pytestmark = pytest.mark.one_database

NAMES = ("Unquestionablyinvincibleengine", "The Remarkable Mechanical Turk")
# Tables that must be scrolled sideways, and names that are squeezed to a few letters a line.
CRAMPED = """() => [
  ...[document.documentElement, ...document.querySelectorAll(".table-wrap")].filter((each) => each.scrollWidth > each.clientWidth),
  ...[...document.querySelectorAll("td .player, td .entrant")].filter((name) => name.offsetHeight > 30 && name.offsetWidth < 100),
].map((each) => each.innerText)"""  # noqa: E501


def test_tables_fit_and_keep_what_matters(phone, tmp_path):
    run = Run(make_user(organiser=True), LEAGUE + SWISS)
    for name in NAMES:
        user = make_user(agent_name=name)
        make_version(user)
        run.join(user)
        create_challenge(user, Terms(rated=False))
    run.finish(run.begin()[0])
    phone.sign_in(run.organiser)
    for number, (url, wanted) in enumerate(
        {
            "/competitions/cup/entrants/": "Manage",
            "/competitions/cup/stages/1/": NAMES[0],
            "/lobby/": "Unrated",
            "/games/": "1–0",
            "/leaderboard/": NAMES[0],
            "/": "1–0",
        }.items()
    ):
        phone.goto(url)
        phone.screenshot(path=tmp_path / f"{number}.png", full_page=True)
        expect(phone.locator("table").get_by_text(wanted).first).to_be_visible()
        assert phone.evaluate(CRAMPED) == [], url


def test_a_failed_moves_traceback_needs_no_scrolling_inside_the_page(phone, tmp_path):
    game = make_game()
    traceback = "Traceback (most recent call last):\n" + '  File "agent.py", line 3\n' * 12 + "KeyError: 'e4'"
    failure = Failure(
        colour="white", ply=2, kind="crash", fen=game.fen, reason="raised KeyError", output=traceback
    )
    record = record_for(game, "0-1", "crash", ["e2e4", "e7e5"]).model_copy(update={"failures": [failure]})
    record_result(game.pk, game.attempt, record, None)
    phone.sign_in(game.white.entry.entrant.user)
    phone.goto(game.get_absolute_url())
    expect(phone.locator(".panels")).to_contain_text("KeyError: 'e4'")
    phone.screenshot(path=tmp_path / "traceback.png", full_page=True)
    assert phone.locator(".panels").evaluate("each => each.scrollHeight <= each.clientHeight + 1")


def test_enter_in_the_queue_box_queues(phone):
    phone.sign_in(make_version().entry.entrant.user)
    phone.goto("/lobby/")
    phone.fill("[name=count]", "3")
    phone.press("[name=count]", "Enter")
    expect(phone.locator("main")).to_contain_text("queued for 3 more games")
    assert (Standing.objects.get().games_left, Challenge.objects.count()) == (3, 0)
