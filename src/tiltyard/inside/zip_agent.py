"""The runner of the zip contract."""

from __future__ import annotations

import os

from . import agents, turns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .serving import Handler


prepare = turns.prepare


def load(config: dict[str, Any]) -> Handler:
    folder = config["paths"]["/agent"]
    agents.put_first(folder)
    module = agents.import_file("agent", f"{folder}{os.sep}agent.py")
    if not hasattr(module, "get_move") and callable(getattr(module, "choose_move", None)):
        table = turns.Table(config)
        config["ready"]["turns"] = True
        return lambda request: agents.as_reply(module.choose_move(turns.Turn(request, table)), "choose_move")
    agents.function(module, "get_move", "fen, time_left_ms")
    return lambda request: agents.as_reply(module.get_move(request["fen"], request["time_left_ms"]))
