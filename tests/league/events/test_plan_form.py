from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.league.events.running import SWISS, Run
from tests.league.events.test_private import as_user
from tiltyard.league.events import organising
from tiltyard.league.events.models import Event
from tiltyard.league.events.plan_form import PRESETS, PlanForm, start_from

NOW = datetime(2150, 1, 1, tzinfo=UTC)
BY_HAND = """# My own comment.
extends = "course"
seed = 7    # and this one
start = 2150-01-02T09:00:30
limits = { tmp_mb = 64 }
"""
SCATTERED = """name = "Scattered"
entry.uploads_close = "+1d"
entry.lock = "+2d"
stages = [{ format = "swiss", rounds = 3 }]
start = 2150-01-02
[limits]
tmp_mb = 64
"""
ANSWERS = {
    "name": st.text('ab "\\é#=', min_size=1, max_size=8).map(str.strip).filter(bool),
    "game": st.just("breakthrough"),
    "languages": st.sampled_from([["python"], ["c"], ["python", "c", "rust"]]),
    "visibility": st.sampled_from(["public", "private"]),
    "team_size": st.integers(1, 50),
    "clock": st.just("5+0.05"),
    "start": st.just(datetime(2150, 1, 2, 1, 30)),
    "deadline": st.just(datetime(2150, 7, 1, 17)),
    "timezone": st.just("Asia/Tokyo"),
    "format": st.sampled_from(["gauntlet", "swiss", "ladder knockout", "ladder swiss"]),
}


def form_of(text, answers=None):
    plan = organising.read_file(text, NOW)
    shown = PlanForm(text, plan).initial
    return PlanForm(
        text, plan, {name: value for name, value in (shown | (answers or {})).items() if value is not None}
    )


def rewritten(text, **answers):
    form = form_of(text, answers)
    assert form.is_valid(), form.errors
    return form.text()


@pytest.mark.django_db
@pytest.mark.parametrize(
    "text", [BY_HAND, *(start_from(preset, NOW) for preset in PRESETS)], ids=["by hand", *PRESETS]
)
def test_a_form_that_is_left_alone_changes_nothing(text):
    assert rewritten(text) == text


@pytest.mark.django_db
@settings(max_examples=30, deadline=None)
@given(
    st.sampled_from([BY_HAND, SCATTERED, start_from("hackathon", NOW)]),
    st.fixed_dictionaries({}, optional=ANSWERS),
)
def test_answers_come_back_from_the_text_and_the_rest_is_kept(text, answers):
    written = rewritten(text, **answers)
    before, after = form_of(text).initial, form_of(written).initial
    assert {name: after[name] for name in ANSWERS} == {name: (before | answers)[name] for name in ANSWERS}
    assert all(line in written for line in text.splitlines() if "#" in line)
    old, new = (organising.read_file(each, NOW) for each in (text, written))
    assert (new.seed, new.rules.tmp_mb, new.overview) == (old.seed, old.rules.tmp_mb, old.overview)
    assert new.entry.lock - new.uploads_close == old.entry.lock - old.uploads_close > timedelta(0)


@pytest.mark.django_db
def test_a_stage_that_the_file_inherits_is_written_out_to_be_changed():
    (stage,) = organising.read_file(
        rewritten(BY_HAND, opponents="easy, house:greedy", pass_mark=55), NOW
    ).stages
    assert (stage.opponents, stage.pass_mark, stage.games) == (("easy", "greedy"), 0.55, 10)


def posted(page, **changes):
    """What the browser would send from the form."""
    forms = [page.context["questions"], page.context["form"]]
    values = {field.name: field.value() for form in forms for field in form if field.value() is not None}
    return values | {"as_form": "yes"} | changes


def test_typing_previews_and_going_to_the_text_and_back_saves_nothing(organiser):
    client, new = as_user(organiser), "/competitions/new/"
    fields = posted(client.get(new), name="Agents 101", opponents="staff", password="sesame")
    preview = client.post(new, fields, headers={"HX-Request": "true"}).text
    assert "Uploads close" in preview and "upload next: staff" in preview and "<form" not in preview
    assert (
        "Name: This field is required"
        in client.post(new, fields | {"name": ""}, headers={"HX-Request": "true"}).text
    )

    as_text = client.post(new, fields | {"view": "text"}).context["form"].data.dict()
    assert 'name = "Agents 101"' in as_text["text"] and as_text["password"] == "sesame"
    broken = client.post(new, {"text": as_text["text"] + "=", "view": "form"})
    assert broken.context["questions"] is None and "notice bad" in broken.text
    back = client.post(new, {"text": as_text["text"].replace("games = 10", "games = 6"), "view": "form"})
    assert not Event.objects.exists()
    assert client.post(new, posted(back)).url == "/competitions/agents-101/manage/"
    assert Event.objects.get().plan.stages[0].games == 6


def test_the_form_amends_only_what_was_changed(organiser):
    run, client, path = Run(organiser, SWISS), as_user(organiser), "/competitions/cup/manage/file/"
    assert client.post(path, posted(client.get(path), rounds=5)).status_code == 302
    assert run.event.audit.first().detail == "stage 1 rounds: 3 → 5"
