"""The life of a runner: read the orders, say hello, load the agent, say ready, then answer requests.

Every start pays for what this imports, and an agent's own files cannot shadow it, so it imports little.
"""

from __future__ import annotations

import importlib
import os
import site
import sys

from .wire import Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

    from .sampler import Sampler

    Handler = Callable[[dict[str, Any]], dict[str, Any]]


class WithheldLibraries:
    """The last finder of all. It tells the referee of a promised library that the runtime lacks."""

    def __init__(self, names: Sequence[str], wire: Wire) -> None:
        self._names = names
        self._wire = wire

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._names:
            self._wire.send({"missing": name})
            os._exit(0)


def main() -> NoReturn:
    wire = Wire.take_standard_streams()
    orders = wire.receive()
    if orders is None:
        os._exit(0)
    runner = importlib.import_module(f".{orders['runner']}", __package__)
    _prepare_interpreter(orders, wire)
    config = orders["config"]
    if hasattr(runner, "prepare"):
        runner.prepare(config)
    sampler = _prepare_experiment(config)
    # The runner may add to what it says once it has loaded.
    ready = config["ready"] = {"ready": True}
    wire.send({"hello": True})
    try:
        _order_packages()
        handler = runner.load(config)
    except BaseException as error:
        wire.send(_report(error) | {"python": _may_need_another_python(error)})
        os._exit(1)
    if orders["snapshot"]:
        orders["forker"].serve_copies(wire, ready, orders["isolated"], orders["memory_mb"])
    else:
        wire.send(ready)
    _answer_requests(sampler.around(handler) if sampler else handler, wire)


def _prepare_interpreter(orders: dict[str, Any], wire: Wire) -> None:
    site.setquit()
    if orders["mark_output"]:
        wire.mark_output()
    sys.meta_path.append(WithheldLibraries(orders["withheld"], wire))
    if orders["cache"]:
        from . import build_cache

        build_cache.restore(orders["cache"])
    # Imported now, while none of the agent's files can stand in for what it needs.
    if orders["snapshot"]:
        orders["forker"] = importlib.import_module(".snapshot", __package__)


def _prepare_experiment(config: dict[str, Any]) -> Sampler | None:
    if not (experiment := config.get("experiment")):
        return None
    from . import rewritten, sampler

    folder = config["paths"][experiment["mount"]]
    if experiment["rewritten"]:
        rewritten.install(folder, experiment["rewritten"])
    return sampler.Sampler(folder) if experiment["profile"] else None


def _order_packages() -> None:
    """As in a virtual environment: the standard library, then the entrant's packages, then ours."""
    if requirements := os.environ.pop("TILTYARD_REQUIREMENTS", ""):
        ours = os.environ["PYTHONPATH"].split(os.pathsep)
        sys.path[:] = [*(path for path in sys.path if path not in ours), requirements, *ours]
        os.environ["PYTHONPATH"] = os.pathsep.join([requirements, *ours])
        site.addsitedir(requirements)


def _answer_requests(handler: Handler, wire: Wire) -> NoReturn:
    own_pid = os.getpid()
    while (request := wire.receive()) is not None:
        try:
            answer = handler(request)
        except BaseException as error:
            answer = _report(error)
        # A copy that the agent forked must not answer as well.
        if os.getpid() != own_pid:
            break
        wire.send(answer)
    os._exit(0)


def _report(error: BaseException) -> dict[str, Any]:
    """The traceback goes to the output, which only the owner sees. The reply names only the type."""
    trace = error.__traceback__
    while trace and trace.tb_next and trace.tb_frame.f_globals.get("__package__") == __package__:
        trace = trace.tb_next
    sys.__excepthook__(type(error), error.with_traceback(trace), trace)
    return {"error": "MemoryError" if isinstance(error, MemoryError) else type(error).__name__[:60]}


def _may_need_another_python(error: BaseException) -> bool:
    if isinstance(error, ImportError):
        module = error.name
    elif isinstance(error, AttributeError) and isinstance(error.obj, type(sys)):
        module = error.obj.__name__
    else:
        return isinstance(error, SyntaxError)
    return str(module).partition(".")[0] in sys.stdlib_module_names
