"""The runner of the zip contract."""

from __future__ import annotations

import os

from . import agents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .serving import Handler


def load(config: dict[str, Any]) -> Handler:
    folder = config["paths"]["/agent"]
    agents.put_first(folder)
    module = agents.import_file("agent", f"{folder}{os.sep}agent.py")
    agents.function(module, "get_move", "fen, time_left_ms")
    return lambda request: agents.as_reply(module.get_move(request["fen"], request["time_left_ms"]))
