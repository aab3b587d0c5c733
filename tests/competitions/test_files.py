import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.competitions.driving import START, plan_of
from tiltyard.competitions.amending import changes_rules, check_amendment, describe_changes
from tiltyard.competitions.forecast import forecast
from tiltyard.competitions.loading import build_plan, load_plan, preset_names
from tiltyard.competitions.model import EntryRules, Plan
from tiltyard.competitions.times import day_around
from tiltyard.faults import InputError
from tiltyard.rulesets.checking import AT_THE_TOP

SWISS = '\n[[stages]]\nformat = "swiss"\nrounds = 5\n'
EVALUATION = '\n[[stages]]\nformat = "evaluation"\nend = "+7d"\n'
MODELS = '[entry]\ncontracts = ["llm"]'
MATED = "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3"


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_loads_and_survives_storage(name):
    plan = load_plan(name, START)
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


def test_the_presets_hold_the_published_numbers():
    season, league = load_plan("chessathon", START), load_plan("agl", START)
    assert (season.entry.uploads_per_day, season.stages[1].rounds) == (6, 13)
    assert season.entry.lock - season.entry.uploads_close == season.stages[0].every == timedelta(hours=1)
    assert (league.entry.qualifying_games, league.attempts, league.replay_after.seconds) == (30, 3, 60)


def test_a_file_changes_a_preset_key_by_key_and_reads_times_in_its_zone():
    plan = plan_of("""
        extends = "chessathon"
        timezone = "europe/london"
        start = 2027-07-01T09:00:00
        [limits]
        clock = "5+0.1"
        [entry]
        uploads_close = "none"
    """)
    assert plan.start == datetime(2027, 7, 1, 8, tzinfo=UTC)
    assert plan.uploads_close == plan.entry.lock == plan.start + timedelta(days=7)
    assert (str(plan.rules.clock), plan.rules.memory_mb, plan.entry.uploads_per_day) == ("5+0.1", 2048, 6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "add at least one table headed [[stages]]"),
        ('[[stages]]\nformat = "swis"', "stage 1: there is no format 'swis'. Did you mean 'swiss'?"),
        (SWISS + "round = 3", "Did you mean 'rounds'?"),
        (SWISS + SWISS.replace("5", "0"), "stage 2: rounds = 0"),
        (SWISS + 'tiebreaks = ["Bucholz"]', "Did you mean 'buchholz'?"),
        (SWISS + 'every = "hourly"', 'write a duration such as "90s"'),
        (SWISS + 'start = "-1d"', "stage 1: start is before"),
        ('timezone = "Europe/Londn"' + SWISS, "Did you mean 'europe/london'?"),
        ('start = "Friday"' + SWISS, "start = Friday: write a time such as"),
        ('extends = "chesathon"', "Did you mean 'chessathon'?"),
        ('rules = "../x.toml"' + SWISS, "no such rule set"),
        ('openings = "book.epd"' + SWISS, 'write "balanced", "none", or a list'),
        ('openings = ["8/8 w"]' + SWISS, "Not a chess FEN"),
        ("[limits]\nmemory = 1" + SWISS, "limits: unknown key 'memory'. Did you mean 'memory_mb'?"),
        ('[entry]\nlock = "+1d"\nuploads_close = "+2d"' + SWISS, "uploads_close is after entry.lock"),
        ("[entry]\ncapacity = 1001" + SWISS, "a Swiss takes at most 1000 players"),
        ('[[stages]]\nformat = "ladder"', "a ladder needs rounds"),
        ('[[stages]]\nformat = "evaluation"' + SWISS, "stage 1: it would never end"),
        (EVALUATION, 'Set contracts = ["llm"] under [entry]'),
        ('[entry]\ncontracts = ["llm", "zip"]' + EVALUATION, "only models can go on"),
        ('extends = "gcc"\ngame = "breakthrough"', "language models play only chess"),
        ('extends = "agl"\n' + MODELS, "the league has no language models"),
        ('extends = "agl"' + EVALUATION, "the league has no language models"),
        (MODELS + SWISS, 'Begin with a stage of format = "evaluation"'),
        (MODELS + SWISS + EVALUATION, 'Begin with a stage of format = "evaluation"'),
        (MODELS + '\n[[stages]]\nformat = "evaluation"', "stage 1: it would never end"),
        ('extends = "gcc"\n[entry]\nuploads_close = "+20d"', "stage 2: uploads close before it opens"),
        (MODELS + EVALUATION + EVALUATION, "stage 2: it would be over before"),
        (f'openings = ["{MATED}"]' + SWISS, "the game is already over"),
        ('openings = ["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"]' + SWISS, "the game is already over"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_of(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('clock = "9+0"' + SWISS, "unknown key 'clock'. It belongs under [limits]."),
        ('clok = "9+0"' + SWISS, "unknown key 'clok'. Did you mean 'clock', under [limits]?"),
        (SWISS + "capacity = 8", "stage 1: unknown key 'capacity'. It belongs under [entry]."),
        (
            SWISS + "cycles = 2",
            "stage 1: unknown key 'cycles'. It belongs under [[stages]] with format = \"round-robin\".",
        ),
        ("[limits]\nseed = 1" + SWISS, f"limits: unknown key 'seed'. It belongs {AT_THE_TOP}."),
        ('[entry]\nextends = "agl"' + SWISS, f"unknown key 'entry.extends'. It belongs {AT_THE_TOP}."),
        (
            'extends = "agl"\nformat = "swiss"',
            "format = 'swiss': here it is the version of the file, which is 1. "
            "Any other format belongs under [[stages]].",
        ),
        ('[[stages]]\nformat = "swiss"', "stage 1: rounds is missing."),
        ("[entry]\ncontracts = []" + SWISS, "entry.contracts is empty. Give at least one."),
        (
            MODELS + EVALUATION + "games = 3",
            "stage 1: games must be a multiple of 4, so that colours and opponents are equal.",
        ),
    ],
)
def test_a_message_says_the_mistake_and_nothing_else(text, message):
    with pytest.raises(InputError) as refusal:
        plan_of(text)
    assert str(refusal.value) == f"test.toml: {message}"


def test_several_mistakes_are_reported_together():
    with pytest.raises(
        InputError, match=r"game = go.*timezone = Mars.*attempts = 0.*stage 1: rounds is missing"
    ):
        plan_of('game = "go"\ntimezone = "Mars"\nattempts = 0\n[[stages]]\nformat = "swiss"')


JUNK = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes() | st.dates() | st.times(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(st.data(), JUNK)
def test_no_value_gives_anything_but_a_plan_or_an_input_error(data, value):
    stage = {"format": "ladder", "rounds": 2}
    values = {"name": "x", "entry": {}, "stages": [stage]}
    table, keys = data.draw(
        st.sampled_from(
            [
                (values, [*Plan.model_fields, "extends", "limits"]),
                (values["entry"], list(EntryRules.model_fields)),
                (stage, ["format", "start", "end", "every", "anchors", "advance"]),
            ]
        )
    )
    table[data.draw(st.sampled_from(keys))] = value
    try:
        plan = build_plan(values, "junk", START)
    except InputError as error:
        assert str(error).startswith("junk: ")
    else:
        assert forecast(plan, 10, 2).lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_notepad_reads_like_a_clean_one(tmp_path, encoding):
    (tmp_path / "cup.toml").write_bytes(('name = "Café"' + SWISS).replace("\n", "\r\n").encode(encoding))
    assert load_plan(str(tmp_path / "cup.toml"), START).name == "Café"


def test_a_day_follows_the_time_zone_when_the_clocks_change():
    first, second = day_around(datetime(2027, 3, 28, 12, tzinfo=UTC), ZoneInfo("Europe/London"))
    assert second - first == timedelta(hours=23)


def test_the_forecast_counts_games_and_warns_when_rounds_cannot_fit():
    plan = load_plan("chessathon", START)
    roomy, tight = forecast(plan, 333, 30), forecast(plan, 333, 4)
    assert roomy.games == 168 * 334 + 13 * 332 and not roomy.warnings
    assert "every 1h cannot fit" in tight.warnings[0] and "28 games at once" in tight.warnings[0]


BASE = (
    'openings = "none"\n[limits]\nclock = "9+0"\n[entry]\ncapacity = 8' + SWISS + 'tiebreaks = ["DE", "BH"]'
)


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("9+0", "8+0", "limits.clock cannot change now that the first stage has begun. Put it back to 9\\+0"),
        ("capacity = 8", 'contracts = ["zip"]', "entry.contracts cannot change"),
        ('"DE", "BH"', '"BH", "DE"', "can only be added"),
        ("rounds = 5", "rounds = 6", "rounds cannot change"),
        ('"BH"]', '"BH"]' + SWISS, "Stages cannot be added"),
        ('"BH"]', '"BH", "WIN"]', None),
        ("capacity = 8", "capacity = 9", None),
        ('openings = "none"', 'rules_text = "Be kind."', None),
    ],
)
def test_game_limits_freeze_when_play_begins_and_the_rest_can_be_amended(old, new, refusal):
    before, after = plan_of(BASE), plan_of(BASE.replace(old, new))
    check_amendment(before, after, stages_begun=0, has_entrants=True)
    assert describe_changes(before, after) and changes_rules(before, after)
    if refusal is None:
        check_amendment(before, after, stages_begun=1, has_entrants=True)
    else:
        with pytest.raises(InputError, match=refusal):
            check_amendment(before, after, stages_begun=1, has_entrants=True)
