import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.workbench.games import record_of, records
from tiltyard.faults import InputError
from tiltyard.records import jsonl
from tiltyard.records.reading import read_games
from tiltyard.rulesets import load_rules

GAME = record_of("1. e4 e5", white="é\u2028")


@settings(max_examples=50)
@given(records(), st.data())
def test_a_file_cut_anywhere_keeps_its_whole_games_and_takes_more(tmp_path_factory, record, data):
    path = tmp_path_factory.mktemp("cut") / "games.jsonl"
    line = jsonl.to_line(record)
    path.write_text(line + line[: data.draw(st.integers(0, len(line) - 2))])
    jsonl.append(path, GAME)
    assert jsonl.read(path) == [record, GAME]


def test_a_line_has_the_promised_keys():
    line = json.loads(jsonl.to_line(GAME))
    assert line.keys() >= {
        "format",
        "number",
        "game",
        "white",
        "black",
        "start_fen",
        "result",
        "termination",
        "reason",
    }
    assert line["moves"][0] == {"uci": "e2e4", "ms": 0, "clock_ms": None, "substituted": False}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_reads_the_same(tmp_path, encoding):
    (tmp_path / "games").write_bytes(
        ("\r\n" + jsonl.to_line(GAME).replace("\n", "\r\n\r\n") * 2).encode(encoding)
    )
    assert list(read_games(tmp_path / "games", pytest.fail)) == [GAME, GAME]


@pytest.mark.parametrize(
    ("line", "message"),
    [("hello", "not a game record"), ("{}", "game: Field required"), ('{"format": 2}', "Upgrade")],
)
def test_a_line_that_is_no_record_is_named(tmp_path, line, message):
    (tmp_path / "games").write_text(jsonl.to_line(GAME) + line)
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        jsonl.read(tmp_path / "games")


def test_a_record_with_an_illegal_move_is_named_and_the_others_go_on(tmp_path):
    (tmp_path / "games").write_text(jsonl.to_line(GAME).replace("e7e5", "e7e4") + jsonl.to_line(GAME))
    problems = []
    assert list(read_games(tmp_path / "games", problems.append)) == [GAME]
    assert "game 1" in problems[0] and "ply 2, 'e7e4'" in problems[0]


def test_a_record_with_an_impossible_time_is_left_out(tmp_path):
    (tmp_path / "games").write_text(jsonl.to_line(GAME).replace('"ms":0.0', '"ms":NaN'))
    assert list(read_games(tmp_path / "games", lambda problem: None)) == []


def test_a_saved_web_page_is_not_searched_for_moves(tmp_path):
    (tmp_path / "game.pgn").write_text("<!doctype html><style> * h3 {}</style>")
    with pytest.raises(InputError, match="web page"):
        list(read_games(tmp_path / "game.pgn", pytest.fail))


@given(st.binary(max_size=50))
def test_any_bytes_between_records_spare_the_records(tmp_path_factory, junk):
    path = tmp_path_factory.mktemp("junk") / "games"
    path.write_bytes(jsonl.to_line(GAME).encode() + junk + b"\n" + jsonl.to_line(GAME).encode())
    assert list(read_games(path, lambda problem: None)) == [GAME, GAME]


def test_keys_of_a_later_version_are_ignored_at_any_depth(tmp_path):
    def record(**unknown):
        rules = load_rules("agl").model_dump() | unknown
        picture = {"grid": ["x"], "pieces": {"x": {"shape": "ring"} | unknown}} | unknown
        seats = {"white": {"contract": "zip", "rules": rules} | unknown}
        return record_of().model_dump(mode="json") | {
            "rules": rules,
            "seats": seats,
            "start": {"spectator": {"view": "", "picture": picture}},
        }

    (tmp_path / "games.jsonl").write_text(f"{json.dumps(record(later=1))}\n{json.dumps(record())}\n")
    later, known = jsonl.read(tmp_path / "games.jsonl")
    assert later == known and later.start.spectator.picture.pieces["x"].shape == "ring"


def test_a_json_list_of_records_is_named(tmp_path):
    (tmp_path / "games.json").write_text(json.dumps([GAME.model_dump(mode="json")], indent=2))
    with pytest.raises(InputError, match="this is a JSON list"):
        list(read_games(tmp_path / "games.json", print))
