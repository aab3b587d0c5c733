"""Plays a prepared game at once, after printing as much as the script says."""

import json
import os

with open(os.path.join(os.path.dirname(__file__), "script.json")) as file:  # noqa: PTH118, PTH120, PTH123
    SCRIPT = json.load(file)
for name in SCRIPT["imports"]:
    __import__(name)
CHATTER = "x" * SCRIPT["chatter"]


def get_move(fen, time_left_ms):
    if CHATTER:
        print(CHATTER)
    return SCRIPT["moves"][fen]
