import ast
import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

import tiltyard
from tiltyard.faults import RefusedError
from tiltyard.intake.encodings import decode_source
from tiltyard.intake.requirements import parse_requirements
from tiltyard.intake.source import Source


def test_requirements_are_names_extras_and_versions():
    text = "# mine\n\n  scipy >= 1.14 , <2  # why\nrich[jupyter]~=13.0\nscipy>=1.14,<2\ntorch==2.5.1+cpu"
    assert parse_requirements(text) == ("scipy<2,>=1.14", "rich[jupyter]~=13.0", "torch==2.5.1+cpu")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-r other.txt", "option"),
        ("--index-url https://example.org/simple", "option"),
        ("numpy --hash=sha256:00", "option"),
        ("git+https://example.org/a.git", "URL"),
        ("a @ file:///a", "URL"),
        (".", "path"),
        ("wheels\\a", "path"),
        ("a-1.0-py3-none-any.whl", "local file"),
        ("a.tar.gz[extra]", "local file"),
        ("a; python_version > '3'", "marker"),
        ("pip install numpy", "not a requirement"),
        ("numpy=1.26", "not a requirement"),
    ],
)
def test_anything_else_is_refused_with_its_line(line, cause):
    with pytest.raises(RefusedError, match=f"line 3: .*{cause}"):
        parse_requirements(f"numpy\n\n{line}\n")


@given(
    st.lists(
        st.sampled_from([*"a1-_./\\@;#[],: \t\n", "==", "===", ">", "http", ".whl"]) | st.text(max_size=1)
    )
)
def test_an_accepted_requirement_can_only_name_a_package(parts):
    with contextlib.suppress(RefusedError):
        for line in parse_requirements("".join(parts)):
            assert line[0].isalnum()
            assert not set(line) & set(" /\\@;:")
            assert Requirement(line).url is None


def test_imports_are_those_that_pythons_own_parser_finds():
    for path in Path(tiltyard.__file__).parent.glob("intake/*.py"):
        expected = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                expected |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                expected.add(node.module.split(".")[0])
        assert Source.parse(path.read_bytes()).imports() == expected, path


def test_imports_are_found_wherever_a_statement_may_stand():
    source = b"import a.b as c, \\\n d; import e\ntry: import f\n"
    source += b"from . import g\nfrom h.i import(j,\nk)\nimportant = 1"
    assert Source.parse(source).imports() == {"a", "d", "e", "f", "h"}


@given(st.text(alphabet="'\"\\#\n a") | st.just("\nimport hidden\n"))
def test_nothing_in_a_string_or_a_comment_is_an_import(text):
    source = f"x = {text!r}\n# import hidden {text!r}\n'''\nimport hidden\n'''\nimport real\n"
    assert Source.parse(source.encode()).imports() == {"real"}


@pytest.mark.parametrize(
    "unit", [b'"', b"'\\", b" ", b":from ", b"import (", b"def get_move(", b":import ", b"["]
)
def test_hostile_source_is_scanned_in_one_pass(unit):
    """At this size, a scan that backtracks would run into the test's time limit."""
    source = Source.parse(unit * (300_000 // len(unit)))
    assert source.required_parameters("get_move") is None
    assert not source.may_define("load")


@given(st.binary())
def test_any_bytes_decode_to_text_with_unix_line_ends(raw):
    text, _ = decode_source(raw)
    assert b"\r" not in text.encode()
