"""The runner of the champion contract."""

from __future__ import annotations

import sys
from pathlib import Path
from types import SimpleNamespace

from . import agents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .serving import Handler


def load(config: dict[str, Any]) -> Handler:
    paths = config["paths"]
    model_dir = Path(paths["/model"])
    agents.put_first(str(model_dir))
    for file in (model_dir / name for name in config["modules"]):
        if str(file.parent) not in sys.path:
            sys.path.insert(1, str(file.parent))
        module = agents.import_file(file.stem, str(file))
    get_move = agents.function(module, "get_move", "state, fen, player")
    data_dir = Path(paths["/data"]) if "/data" in paths else None
    context = SimpleNamespace(model_dir=model_dir, data_dir=data_dir, game_type=config["game"])
    state = agents.function(module, "load", "ctx")(context)
    return lambda request: agents.as_reply(get_move(state, request["fen"], request["player"]))
