"""`bot,NAME=VALUE`, up to the point of play."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write_files
from tiltyard.faults import InputError
from tiltyard.intake.constants import constants_in, with_constants
from tiltyard.intake.parameters import split_reference
from tiltyard.intake.resolve import resolve_agents

FORMS = [
    "{0} = 1",
    "{0}: int = 1  # {0} = 5",
    "{0}=-1.5; other = 2",
    "other = 2; {0} = 1",
    "{0} = (\n    1,\n    2,\n)",
    '{0} = """a\n{0} = 7\n"""',
    "{0} = 1 + \\\n    2",
    "{0} = 'é#;'",
    "{0} = 1\ndef f():\n    {0} = 3",
    "{0} = 1\nother = dict(\n{0}=4)",
]


@given(st.lists(st.sampled_from(FORMS), min_size=1, max_size=5), st.sampled_from(["\n", "\r\n"]), st.data())
def test_a_change_is_what_python_would_make_of_it(forms, line_end, data):
    text = "\n".join(form.format(f"N{at}") for at, form in enumerate(forms)).replace("\n", line_end)
    name = f"N{data.draw(st.integers(0, len(forms) - 1))}"
    changed, before, after = with_constants(text, {name: "42"}), {}, {}
    exec(text, before)
    exec(changed, after)
    assert {**after, "f": None} == {**before, "f": None, name: 42}
    assert changed.count(line_end) == text.count(line_end)


def test_what_is_computed_from_a_constant_is_not_one():
    text = "A = 2\nA = A * 3\nB = C = 1\nD += 1\nif A: E = 1\nF == 1"
    assert constants_in(text) == {"A": "2"}
    assert with_constants(text, {"A": "5"}).startswith("A = 5\nA = A * 3\n")


def test_a_path_may_hold_a_comma(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "a,X=1", "b, c"):
        (tmp_path / name).mkdir()
    assert split_reference("a,X=1") == ("a,X=1", {})
    assert split_reference("a,X=1,Y=2") == ("a,X=1", {"Y": "2"})
    assert split_reference("b, c, X = (1, 2), m.Y=a=b") == ("b, c", {"X": "(1, 2)", "m.Y": "a=b"})
    assert split_reference("git:HEAD,X=1") == ("git:HEAD", {"X": "1"})


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("bot,depht=2", "Did you mean DEPTH?"),
        ("bot,WIDTH=2", "Did you mean lib.search.WIDTH?"),
        ("bot,DEPTH=two", "it is 3 now"),
        ("bot,DEPTH", "not NAME=VALUE"),
        ("bot,DEPTH=1,DEPTH=2", "given twice"),
        ("c,DEPHT=1", "Did you mean DEPTH?"),
        ("house:random,DEPTH=1", "has no parameters"),
    ],
)
def test_a_mistake_is_named(tmp_path, monkeypatch, store, typed, message):
    files = {"bot/agent.py": "DEPTH = 3", "bot/lib/search.py": "WIDTH = 1", "c/main.c": 'getenv("DEPTH")'}
    monkeypatch.chdir(write_files(tmp_path, files))
    with pytest.raises(InputError) as error:
        resolve_agents([typed], store=store)
    assert message in str(error.value)
