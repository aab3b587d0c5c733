import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.faults import InputError
from tiltyard.rulesets import RuleSet, TimeControl, load_rules, shipped_names

PUBLISHED = {
    "chessathon": {
        "clock": "120+0.5",
        "move_limit_s": None,
        "init_limit_s": 60,
        "memory_mb": 2048,
        "tmp_mb": 256,
        "processes": 128,
        "ponder": True,
        "warm": False,
        "failed_move": "lose",
        "ply_cap": 300,
        "ply_cap_result": "material",
        "bundle_mb": 200,
        "reply_bytes": 4096,
        "rated_output": "discard",
    },
    "chessathon-final": {
        "bundle_mb": 50,
        "requirements": False,
        "init_limit_s": 90,
        "ponder": False,
        "ply_cap": 600,
        "ply_cap_result": "draw",
        "flag_needs_mating_material": True,
        "rated_output": "excerpt",
    },
    "agl": {
        "clock": "180+1",
        "move_limit_s": 30,
        "init_limit_s": 120,
        "memory_mb": 512,
        "tmp_mb": 64,
        "ponder": False,
        "warm": True,
        "idle_limit_s": 900,
        "failed_move": "substitute",
        "ply_cap": None,
        "bundle_mb": 2048,
        "rated_output": "keep",
    },
    "agl-guest": {
        "memory_mb": 256,
        "cpu_share": 0.5,
        "processes": 64,
        "move_limit_s": 15,
        "init_limit_s": 60,
        "bundle_mb": 300,
        "bundle_files": 200,
    },
    "agl-shiri": {"failed_move": "lose", "ply_cap": 300, "ply_cap_result": "draw", "memory_mb": 512},
    "gcc": {
        "clock": None,
        "move_limit_s": 30,
        "failed_move": "resign",
        "move_attempts": 4,
        "ply_cap": 200,
        "repetitions": 5,
        "quiet_plies": 150,
        "ply_cap_result": "draw",
    },
}


@pytest.mark.parametrize("name", shipped_names())
def test_shipped_rules_are_the_published_ones(name):
    rules = load_rules(name)
    assert {key: rules.model_dump()[key] for key in PUBLISHED[name]} == PUBLISHED[name]
    assert RuleSet.model_validate_json(rules.model_dump_json()) == rules


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: codecs.BOM_UTF8 + text.encode(), lambda text: text.encode("utf-16")],
)
def test_a_file_extends_a_file_beside_it_however_it_was_saved(tmp_path, save):
    (tmp_path / "club.toml").write_bytes(save('extends = "agl"\r\nclock = "10+0.1"\r\n'))
    (tmp_path / "junior.toml").write_bytes(save('extends = "club.toml"\r\nply_cap = 80\r\n'))
    expected = load_rules("agl").changed(name="junior", clock="10+0.1", ply_cap=80)
    assert load_rules(tmp_path / "junior.toml") == expected


def test_overrides_need_no_quotes():
    rules = load_rules("chessathon", ["ply_cap=none", "ponder = false", "clock=5+1", "failed_move=resign"])
    assert (rules.ply_cap, rules.ponder, str(rules.clock), rules.failed_move) == (
        None,
        False,
        "5+1",
        "resign",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("memory = 5", "unknown key 'memory'. Did you mean 'memory_mb'"),
        ("memory_mb = 1", "memory_mb = 1: it should be greater than or equal to 32"),
        ('clock = "fast"', "BASE\\+INCREMENT"),
        ('clock = "none"', "could last for ever"),
        ("format = 2", "Upgrade Tiltyard"),
        ('extends = "own.toml"', "circle"),
        ('extends = "agll"', "Did you mean 'agl'"),
        ("\nclock = “1+1”", "line 2.*straight quotes"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 70_000, "limit of 64 KB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_told_what_to_change(tmp_path, content, message):
    (tmp_path / "own.toml").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_rules(tmp_path / "own.toml")


@given(st.sampled_from(list(RuleSet.model_fields)) | st.text(), st.text() | st.floats().map(str))
def test_any_override_is_applied_or_refused(key, value):
    try:
        rules = load_rules("agl", [f"{key}={value}"])
    except InputError as error:
        assert str(error)
    else:
        assert RuleSet.model_validate_json(rules.model_dump_json()) == rules


@given(st.integers(1, 86_400_000), st.integers(0, 100_000))
def test_a_time_control_reads_back_as_written(base_ms, increment_ms):
    control = TimeControl(base_s=base_ms / 1000, increment_s=increment_ms / 1000)
    assert TimeControl.model_validate(str(control)) == control


# As fastchess's parseTc and cutechess's TimeControl read them, and with units.
@pytest.mark.parametrize(
    ("typed", "clock"),
    [
        ("1:30", "90+0"), ("1:00+0.5", "60+0.5"), ("01:30:00", "5400+0"), ("0+1", "1+1"),
        ("5m+3s", "300+3"), ("5 Minutes + 3 secs", "300+3"), ("1m30s+100ms", "90+0.1"), ("1.5h", "5400+0"),
        ("inf/10+.1", "10+0.1"), ("60", "60+0"), ("inf", "None"), ("infinite", "None"),
    ],
)  # fmt: skip
def test_a_clock_is_read_as_other_runners_read_it(typed, clock):
    assert str(load_rules("chessathon", [f"clock={typed}"]).clock) == clock


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("40/60", "periods.* are not supported"), ("40/5400+30:1800", "periods"), ("2/move", "move_limit_s"),
        ("0+0", "greater than 0"), ("5|3", "write BASE"), ("1,000", "write BASE"), ("5m3", "write BASE"),
        ("5+", "write BASE"), ("nan", "write BASE"),
    ],
)  # fmt: skip
def test_a_clock_that_is_unclear_or_cannot_be_played_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        load_rules("chessathon", [f"clock={typed}"])
