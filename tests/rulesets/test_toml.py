import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.faults import InputError
from tiltyard.rulesets.checking import parse_toml
from tiltyard.rulesets.loading import parse_override

DEEP = "a" + ".a" * 500


@pytest.mark.parametrize(
    "text",
    [
        f"{DEEP} = 1",
        f"[{DEEP}]",
        f"[[{DEEP}]]",
        f"x = {{ {DEEP} = 1 }}",
        '"=" . ' * 500 + "a = 1",
        "'#'." * 500 + "a = 1",
        f'x = """a""""\n{DEEP} = 1',
        f"x = '\\'\n{DEEP} = 1",
        f"# '''\n{DEEP} = 1",
        "x = " + "{ a.a = " * 100 + "1" + "}" * 100,
    ],
    ids=lambda text: text[:12],
)
def test_a_deep_key_is_refused_before_it_is_parsed(text):
    with pytest.raises(InputError, match=r"more than 16 parts|16 deep"):
        parse_toml(text, "deep.toml")


def test_an_override_cannot_carry_a_deep_key():
    assert parse_override(f"name=1\n{DEEP} = 1")[1] != 1


@given(st.text(".[{\"'#\\\n a", max_size=200))
def test_dots_and_brackets_in_text_are_no_depth(text):
    prose = text + ".[" * 20
    literal = prose.replace("'", "")
    written = f"a = {json.dumps(prose)} # {prose!r}\nb = '''{literal}'''\nc = {[0.5] * 20}"
    assert parse_toml(written, "prose.toml") == tomllib.loads(written)


@pytest.mark.parametrize(
    ("text", "is_advised"),
    [
        ("name = “Cup”", True),
        ('name = "Cup”', True),
        ('overview = "It’s on."\nseed = ', False),
        ('overview = """\nSay “yes”.\n"""\n# Don’t.\nseed = ', False),
    ],
)
def test_straight_quotes_are_advised_only_where_curly_ones_are_the_mistake(text, is_advised):
    with pytest.raises(InputError, match="not valid TOML") as refusal:
        parse_toml(text, "cup.toml")
    assert ("straight quotes" in str(refusal.value)) == is_advised


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("```toml\na = 1\n```", "Remove the lines with"),
        ("a =\xa01", "invisible character .U.00A0"),
        (r'a = "C:\Users\book.epd"', "Write a path with /"),
        (r'a = "C:\games"', "Write a path with /"),
    ],
)
def test_what_pasting_or_windows_left_is_named(text, hint):
    with pytest.raises(InputError, match=hint):
        parse_toml(text, "file")
