import re
from pathlib import Path

import pytest

from tiltyard import api
from tiltyard.records.game import Failure, GameRecord, MoveRecord, SeatRecord

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = re.findall(r"```python\n(.*?)```", (DOCS / "python-api.md").read_text(), re.DOTALL)


# A machine without cgroups warns of the limits that it cannot enforce.
@pytest.mark.filterwarnings("ignore:Not enforced")
@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_prints_what_its_comments_say(here, capsys, example):
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", example, re.MULTILINE)


@pytest.mark.filterwarnings("ignore:Not enforced")
def test_overrides_reach_the_rules_and_a_callback_can_end_a_match():
    def enough(record):
        raise KeyError(len(record.moves), record.rules.ponder, record.rules.move_limit_s)

    overrides = {"ply_cap": 3, "ponder": False, "move_limit_s": None}
    with pytest.raises(KeyError) as raised:
        api.play_match("house:random", "house:random", games=100_000, overrides=overrides, on_game=enough)
    assert raised.value.args == (3, False, None)


def test_every_key_and_ending_of_a_record_is_documented():
    text = (DOCS / "records.md").read_text()
    keys = [key for model in (GameRecord, MoveRecord, Failure, SeatRecord) for key in model.model_fields]
    assert [word for word in [*keys, *api.Termination] if f"`{word}`" not in text] == []
    assert GameRecord.model_validate_json(re.search(r"```json(.*?)```", text, re.DOTALL)[1]).moves
