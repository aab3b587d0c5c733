"""Every live page, in Chromium, while the state behind it changes twice: once online, and once cut off."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from django.db import transaction
from django.urls import reverse
from playwright.sync_api import expect

from tests.league.events.running import KNOCKOUT, LEAGUE, SWISS, Run
from tests.league.factories import finish, make_game, make_user, make_version, zip_upload
from tests.league.hub.people import Owner, do_chores
from tests.league.language_models.contest import Contest, score_by_script
from tests.support import eventually
from tiltyard import league
from tiltyard.competitions.state import Status
from tiltyard.games import Colour
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check, report_progress, upload_to_league
from tiltyard.league.events import judging, practice, registration, rehearsing, similar
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Comparison, Event, Rehearsal
from tiltyard.league.gladiator import diagnostics
from tiltyard.league.hub.models import Diagnosis
from tiltyard.league.lobby.challenges import Terms, create_challenge, join_challenge
from tiltyard.league.play.models import Game
from tiltyard.league.reviews.models import Review
from tiltyard.league.reviews.reviewing import request_review

CUP = "/competitions/cup/"
SCENES = {}
# Where the reader is. The window may shift to keep what they are looking at in place, but not to the top.
PLACE = """() => ({
  focus: document.activeElement.isTheOne,
  typed: [...document.querySelectorAll("input, textarea")].filter((each) => each.isTheOne).map((each) => [each.value, each.checked]),
  sideways: document.querySelector(".bracket")?.scrollLeft,
  isScrolled: scrollY > 0,
})"""  # noqa: E501
# Without what a script draws, and what changes by the second.
TEXT = """(body) => {
  const copy = (body ?? document.body).cloneNode(true);
  copy.querySelectorAll("time, .viewer, noscript").forEach((each) => each.remove());
  return copy.textContent.replace(/\\d+ s\\b/g, "").replace(/\\s+/g, " ");
}"""
FRESH_TEXT = f"""async () => {{
  const html = await (await fetch(location.href)).text();
  return ({TEXT})(new DOMParser().parseFromString(html, "text/html").body);
}}"""


@dataclass
class Scene:
    user: object
    url: str
    first: object
    second: object
    # What the reader is using. It is typed in, or ticked, if it can be.
    focus: str = "footer a"


def scene(template):
    def register(prepare):
        SCENES[template] = prepare
        return prepare

    return register


def owner_of(version):
    return version.entry.entrant.user


def cup(stage=SWISS, teams=4):
    run = Run(make_user(organiser=True), stage)
    run.teams = run.enter(teams)
    return run


def disqualify(run, team):
    with transaction.atomic():
        set_status(run.event, run.organiser, team, Status.DISQUALIFIED, "A hidden engine.", run.now)


def being_checked(user, url, **options):
    version = upload_to_league(user, "chess", zip_upload())
    return Scene(
        user,
        url or version.get_absolute_url(),
        lambda: record_check(version, Version.Status.PASSED),
        lambda: make_version(user, status=Version.Status.FAILED) and make_version(user),
        **options,
    )


@scene("watch/home.html")
def home(hub):
    return Scene(None, "/", lambda: finish(make_game()), lambda: finish(make_game()))


@scene("watch/games.html")
def games(hub):
    return Scene(None, "/games/", lambda: finish(make_game()), lambda: finish(make_game()), "[name=kind]")


@scene("watch/game.html")
def game_under_review(hub):
    game, user = finish(make_game()), make_user()
    request_review(game, user)
    return Scene(
        user,
        game.get_absolute_url(),
        lambda: Game.objects.update(rated=False),
        lambda: Review.objects.update(status="failed"),
        "[data-action=previous]",
    )


@scene("entries/list.html")
def my_agents(hub):
    return being_checked(make_user(), reverse("entries:mine"))


@scene("entries/version.html")
def version(hub):
    return being_checked(make_user(), None)


@scene("shiri/start.html")
def shiri(hub):
    return being_checked(make_user(), reverse("shiri:start"), focus="[name=minutes][value='10']")


@scene("lobby/home.html")
def lobby(hub):
    user = owner_of(make_version())
    return Scene(
        user,
        "/lobby/",
        lambda: create_challenge(owner_of(make_version()), Terms()),
        lambda: (
            make_version(user, "breakthrough", status=Version.Status.FAILED)
            and make_game(user.entrant.entries.get(game_type="chess").current)
        ),
        "[name=count]",
    )


@scene("gladiator/gladiator.html")
def gladiator(hub):
    ada = Owner(hub).make_repos()
    ada.connect()
    ada.page(action="recheck")
    url = reverse("hub:gladiator", args=["ada"])
    return Scene(
        ada.user, url, do_chores, lambda: record_check(ada.entry.versions.get(), "passed"), "[name=data_repo]"
    )


@scene("gladiator/diagnostics.html")
def diagnosis(hub):
    ada = Owner(hub)
    ada.page("diagnostics", run="")
    found = [{"step": "Registration", "outcome": "pass", "text": "Found."}]
    return Scene(
        ada.user,
        reverse("hub:diagnostics", args=["ada"]),
        lambda: Diagnosis.objects.update(findings=found),
        lambda: diagnostics.abandon(Diagnosis.objects.get()),
        "main form button",
    )


@scene("operations/status.html")
def status(hub):
    return Scene(make_user(organiser=True), reverse("operations:status"), make_game, make_game)


@scene("events/list.html")
def competitions(hub):
    run = cup(teams=0)
    return Scene(None, "/competitions/", run.join, run.join)


@scene("events/overview.html")
def overview(hub):
    run, user = cup("[entry]\nteam_size = 3" + SWISS), make_user()
    return Scene(
        user,
        CUP,
        lambda: registration.invite(run.event, run.users[0], user.username, run.now),
        lambda: registration.invite(run.event, run.users[1], user.username, run.now),
        "[name=team_name]",
    )


@scene("events/team.html")
def team(hub):
    run = cup("[entry]\nteam_size = 3" + SWISS)
    version = run.upload(run.users[0], status=None)
    return Scene(
        run.users[0],
        f"{CUP}team/",
        lambda: record_check(version, Version.Status.PASSED, now=run.now),
        lambda: run.upload(run.users[0]),
        "[name=username]",
    )


@scene("events/entrants.html")
def entrants(hub):
    run = cup()
    manage = f"a[href='{reverse('events:manage_entrant', args=['cup', run.teams[0].pk])}']"
    return Scene(run.organiser, f"{CUP}entrants/", lambda: disqualify(run, run.teams[0]), run.join, manage)


@scene("events/references.html")
def reference_agents(hub):
    run = cup(teams=0)
    first, second = (partial(run.add_reference, name) for name in ("easy", "hard"))
    return Scene(run.organiser, f"{CUP}manage/references/", first, second, "[name=name]")


@scene("events/grades.html")
def grades(hub):
    run = cup(teams=1)
    return Scene(run.organiser, f"{CUP}manage/grades/", run.join, run.join)


@scene("events/practice.html")
def practice_games(hub):
    run = cup(teams=1)
    start = partial(practice.start, run.event, run.users[0], "house:random", run.now)
    return Scene(run.users[0], f"{CUP}practice/", start, start)


@scene("events/rehearsal.html")
def rehearsal(hub):
    run = cup(teams=0)
    rehearsing.request(run.event, run.organiser, run.now)
    first, second = (partial(Rehearsal.objects.update, games=count) for count in (1, 2))
    return Scene(run.organiser, f"{CUP}manage/rehearsal/", first, second)


@scene("events/similar.html")
def similar_source(hub):
    run = cup(teams=0)
    similar.request(run.event, run.organiser)
    renamed = partial(run.amend, "The Cup", "The Shield")
    return Scene(run.organiser, f"{CUP}similar/", renamed, lambda: similar.run(Comparison.objects.get()))


@scene("events/projector.html")
def projector(hub):
    run = cup()
    Event.objects.update(paused=True)
    return Scene(None, f"{CUP}projector/", run.join, run.join, "h1 a")


@scene("events/log.html")
def log(hub):
    run = cup()
    return Scene(None, f"{CUP}log/", run.join, run.join)


@scene("events/flags.html")
def flags(hub):
    run = cup()
    played = run.begin()

    def flag(fixture):
        run.finish(fixture)
        fixture.refresh_from_db()
        judging.raise_flag(run.event, run.organiser, fixture.game, Colour.WHITE, "Too good.", run.now)

    return Scene(run.organiser, f"{CUP}flags/", lambda: flag(played[0]), lambda: flag(played[1]))


@scene("events/stage.html")
def bracket(hub):
    run = cup(KNOCKOUT, teams=8)
    played = run.begin()
    url = reverse("events:results", args=["cup", 1])
    return Scene(None, url, lambda: run.finish(played[0]), run.play_out, ".bracket a")


@scene("events/fixture.html")
def fixture(hub):
    run = cup()
    played = run.begin()[0]
    url = reverse("events:fixture", args=["cup", played.pk])
    return Scene(
        run.organiser, url, lambda: run.fault(played), lambda: disqualify(run, played.white), "[name=reason]"
    )


def submitted(hub):
    contest = Contest(hub)
    contest.go_to(minutes=1)
    user = contest.team("ada")
    return contest, user, contest.submit(user)


@scene("events/external_stage.html")
def evaluation(hub):
    contest, user, submission = submitted(hub)
    url = contest.stage(0).get_absolute_url()
    return Scene(user, url, lambda: score_by_script(submission, contest.now), lambda: contest.submit(user))


@scene("language_models/submission.html")
def submission(hub):
    contest, _, made = submitted(hub)
    return Scene(
        contest.organiser,
        made.get_absolute_url(),
        lambda: report_progress(made.version, "Reading the template"),
        lambda: score_by_script(made, contest.now),
        "[name=reason]",
    )


def use(tab, selector):
    target = tab.locator(selector).first
    target.evaluate("each => { each.isTheOne = true; each.closest('details')?.setAttribute('open', '') }")
    if target.get_attribute("type") == "radio":
        target.check()
    elif target.evaluate("each => each.matches('input, textarea')"):
        target.fill("7")
    target.focus()
    tab.evaluate("scrollBy(0, 40); document.querySelector('.bracket')?.scrollTo(120, 0)")


def wait_a_turn(tab):
    tab.clock.fast_forward(1000 * max(3, int(tab.locator("body").get_attribute("data-refresh-s") or 0)))


def expect_current(tab):
    """The page says exactly what it would if it were opened now."""
    fresh = tab.evaluate(FRESH_TEXT)
    wait_a_turn(tab)
    eventually(lambda: tab.evaluate(TEXT) == fresh, 10)
    return fresh


def test_every_live_page_has_a_scene():
    templates = Path(league.__file__).parent.glob("*/templates/*/*.html")
    live = {f"{path.parent.name}/{path.name}" for path in templates if "block refresh_s" in path.read_text()}
    assert live == set(SCENES)


@pytest.mark.parametrize("template", SCENES)
@pytest.mark.slow
def test_a_live_page_keeps_the_readers_place_shows_all_that_is_new_and_catches_up(phone, hub, template):
    shown = SCENES[template](hub)
    if shown.user:
        phone.sign_in(shown.user)
    phone.set_viewport_size({"width": 390, "height": 300})
    phone.clock.install()
    assert phone.goto(shown.url).ok
    use(phone, shown.focus)
    place, texts = phone.evaluate(PLACE), [phone.evaluate(TEXT)]
    assert place["focus"]

    shown.first()
    texts.append(expect_current(phone))
    assert phone.evaluate(PLACE) == place

    phone.route("**/*", lambda request: request.abort())
    # An answer that is on its way would still arrive.
    phone.evaluate("Refresh.now()")
    shown.second()
    wait_a_turn(phone)
    expect(phone.locator("#connection")).to_be_visible()
    phone.unroute("**/*")
    texts.append(expect_current(phone))
    expect(phone.locator("#connection")).to_be_hidden()
    assert phone.evaluate(PLACE) == place
    assert texts[0] != texts[1] != texts[2]


@pytest.mark.one_database
def test_the_lobby_offers_a_game_once_the_check_passes_and_follows_a_challenge(phone):
    user = make_user()
    version = upload_to_league(user, "chess", zip_upload())
    phone.sign_in(user)
    phone.goto("/lobby/")
    expect(phone.locator("main")).to_contain_text("still being checked")
    record_check(version, Version.Status.PASSED)
    phone.get_by_role("button", name="Create a challenge").click()
    expect(phone.get_by_role("button", name="Cancel")).to_be_visible()
    phone.route("**/stream/*", lambda request: request.abort())
    game = join_challenge(owner_of(make_version()), version.entry.challenges.get())
    phone.wait_for_url(f"**{game.get_absolute_url()}")
    phone.go_back()
    with phone.expect_response(lambda response: "x-refresh" in response.request.headers) as refresh:
        expect(phone.locator("main")).to_contain_text("Your agents")
    assert refresh.value.status == 200


@pytest.mark.one_database
def test_a_game_that_is_drawn_again_keeps_the_readers_move_side_and_focus(phone):
    game = finish(make_game())
    request_review(game, make_user())
    phone.goto(game.get_absolute_url())
    for action in ("flip", "previous"):
        phone.click(f"[data-action={action}]")
    Game.objects.update(reason="Another ending.")
    expect(phone.locator(".outcome")).to_contain_text("Another ending.")
    expect(phone.locator(".viewer.flipped .moves [aria-current]")).to_have_text("g4")
    expect(phone.locator("[data-action=previous]")).to_be_focused()


@pytest.mark.one_database
def test_an_overview_stops_saying_join_and_you_are_in(phone):
    run = cup(LEAGUE + "capacity = 2\nqualifying_games = 0" + SWISS, teams=1)
    phone.clock.install()
    for user, false, change in (
        (owner_of(make_version()), "Read the rules", lambda: run.enter(1)),
        (run.users[0], "You are in", lambda: disqualify(run, run.teams[0])),
    ):
        phone.sign_in(user)
        phone.goto(CUP)
        expect(phone.locator("main")).to_contain_text(false)
        change()
        wait_a_turn(phone)
        expect(phone.locator("main")).not_to_contain_text(false)


@pytest.mark.one_database
def test_a_refused_form_keeps_its_error_and_its_text(phone):
    run = cup("[entry]\nteam_size = 3" + SWISS, teams=1)
    phone.sign_in(run.users[0])
    phone.clock.install()
    phone.goto(f"{CUP}team/")
    phone.fill("[name=username]", "nobody")
    with phone.expect_navigation():
        phone.get_by_role("button", name="Invite").click()
    run.upload(run.users[0])
    wait_a_turn(phone)
    expect(phone.locator("main")).to_contain_text("Version 2")
    expect(phone.locator("main")).to_contain_text("No full account is called")
    expect(phone.locator("[name=username]")).to_have_value("nobody")


@pytest.mark.one_database
def test_a_page_that_is_no_longer_open_to_its_reader_says_so(phone):
    phone.sign_in(make_user())
    phone.clock.install()
    phone.goto(reverse("entries:mine"))
    phone.context.clear_cookies()
    wait_a_turn(phone)
    expect(phone.get_by_text("no longer open to you")).to_be_visible()


def test_a_refresh_leaves_a_message_for_the_page_that_it_is_meant_for(client, db):
    client.force_login(make_user())
    client.post(reverse("lobby:cancel", args=[1]))
    assert "just been taken" not in client.get("/lobby/", headers={"X-Refresh": ""}).text
    assert "just been taken" in client.get("/lobby/").text
