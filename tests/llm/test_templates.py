import json

import pytest

from tests.support import shared_case
from tiltyard.faults import RefusedError
from tiltyard.games import CHESS, Colour
from tiltyard.inside.template_variables import NAMES, prompt_variables
from tiltyard.intake.llm.agents import ModelSettings, model_agent
from tiltyard.intake.llm.template import check_template, read_template
from tiltyard.players.base import EntrantFault, NewGame, Seat
from tiltyard.players.llm import player as llm
from tiltyard.records.turns import read_turn
from tiltyard.rulesets import load_rules


def render(sandboxed, template, *histories):
    seat = Seat(model_agent("model", ModelSettings(template=template)), load_rules("gcc"))
    with sandboxed.player(seat, "chess") as player:
        player.new_game(NewGame("chess", CHESS.start_fen, Colour.WHITE, 0))
        return [player.render(history.split()) for history in histories or [""]]


def test_the_variables_in_the_sandbox_equal_the_starter_kits(sandboxed):
    cases = [
        json.loads(line) for line in shared_case("prompt-variables.jsonl").read_text("utf-8").splitlines()
    ]
    template = "{{ {" + ", ".join(f"'{name}': {name}" for name in NAMES) + "} | tojson }}"
    prompts = render(sandboxed, template, *(case["moves"] for case in cases))
    assert [json.loads(prompt) for prompt in prompts] == [case["variables"] for case in cases]


def test_worked_variables():
    variables = prompt_variables(CHESS.start_fen, ["e2e4", "f7f6", "d1h5"])
    assert tuple(variables) == NAMES
    assert variables["last_move"] == "White played Qh5+"
    assert variables["move_history_san"] == "e4 f6 Qh5+"
    assert (variables["legal_moves_uci_list"], variables["side_to_move"]) == (["g7g6"], "Black")
    assert variables["board_utf"].splitlines()[5] == "5 | ·  ·  ·  ·  ·  ·  ·  ♕ | 5"


def test_lists_can_be_changed_whitespace_is_jinjas_own_and_nothing_carries_over(sandboxed):
    template = (
        "{% set seen = [] %}{% for move in legal_moves_uci_list[:2] %}\n"
        "{% for letter in move[:1] %}{% set _ = seen.append(letter) %}{% endfor %}{% endfor %}"
        "{% set _ = move_history_uci_list.append('<x>') %}"
        "{{ seen | join }} {{ move_history_uci_list | join }}\n"
    )
    assert check_template(template) == []
    assert render(sandboxed, template, "", "") == ["\n\ngg <x>"] * 2


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("{{ FEN }}\n{{ 1 / 0 }}", "line 2: ZeroDivisionError"),
        ("{{ FEN.__class__.__mro__ }}", "SecurityError"),
        ("{% for _ in range(9999) %}{{ FEN }}{% endfor %}", "larger than 128 KB"),
        (
            "{% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}",
            "took more than 0.2 s",
        ),
        ("{{ 9 ** 999999999 }}", "took more than 0.2 s"),
        ("{{ nothing }}", "the prompt is empty"),
    ],
)
def test_a_template_that_fails_or_passes_a_limit_is_the_entrants_fault(
    sandboxed, monkeypatch, template, problem
):
    monkeypatch.setattr(llm, "RENDER_CPU_S", 0.2)
    with pytest.raises(EntrantFault) as raised:
        render(sandboxed, template)
    assert problem in read_turn(raised.value.notes).problem
    assert raised.value.reason == "has a template that failed"


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("a\nb\n{% for x in %}", "line 3"),
        ("{{ FEN }}\n{{ FEN | uper }}", "line 2: there is no filter 'uper'; the nearest is 'upper'"),
        ("{% include 'other' %}", "cannot load another"),
        ("{{ FEN | replace(“a”) }}", "straight quotes"),
        ("{{ " + "(" * 5000 + " }}", "nests too deeply"),
        ("x" * 70_000, "limit of 64 KB"),
        (" \n", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_template_that_does_not_compile_is_refused(template, reason):
    with pytest.raises(RefusedError, match=reason):
        check_template(template)


@pytest.mark.parametrize(
    ("wrong", "right"), [("fen", "FEN"), ("legal_moves", "legal_moves_uci"), ("board", "board_utf")]
)
def test_an_unknown_variable_is_a_warning_that_names_the_right_one(wrong, right):
    [warning] = check_template(f"{{{{ side_to_move }}}}\n{{{{ {wrong} }}}}")
    assert warning.text.startswith(f"Line 2: '{wrong}'")
    assert warning.fix == f"Did you mean '{right}'?"


def test_the_default_template_has_no_warnings():
    assert check_template(read_template()) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_template_from_any_editor_reads_the_same(tmp_path, encoding):
    (tmp_path / "t.jinja").write_bytes("Café\r\n{{ FEN }}\r\n".encode(encoding))
    assert read_template(tmp_path / "t.jinja") == "Café\n{{ FEN }}\n"
