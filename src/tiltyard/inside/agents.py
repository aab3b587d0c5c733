"""What the runners of entrants' agents share."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any


def put_first(folder: str) -> None:
    """The agent's own modules win, even over one that the runner has loaded already."""
    sys.path.insert(0, folder)
    own = {entry.name[:-3] for entry in os.scandir(folder) if entry.name.endswith(".py")}
    own -= {*sys.builtin_module_names, "__main__"}
    for name in list(sys.modules):
        spec = getattr(sys.modules[name], "__spec__", None)
        if name.partition(".")[0] in own and spec and spec.origin != "frozen":
            del sys.modules[name]


def import_file(name: str, path: str) -> ModuleType:
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name]
    loader = SourceFileLoader(name, path)
    module = type(sys)(name)
    module.__spec__ = ModuleSpec(name, loader, origin=path)
    module.__file__, module.__loader__, module.__package__ = path, loader, ""
    sys.modules[name] = module
    loader.exec_module(module)
    return module


def function(module: ModuleType, name: str, arguments: str) -> Callable[..., Any]:
    found: Callable[..., Any] | None = getattr(module, name, None)
    if found is None or not callable(found):
        raise AttributeError(f"{module.__name__}.py has no function {name}({arguments})")
    return found


def as_reply(move: object, function: str = "get_move") -> dict[str, Any]:
    if isinstance(move, str):
        return {"move": move}
    kind = "None" if move is None else f"a {type(move).__name__[:40]}"
    print(f"{function} returned {kind}. It must return a string: one legal move.", file=sys.stderr)
    return {"returned": kind}
