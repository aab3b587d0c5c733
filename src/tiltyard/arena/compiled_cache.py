"""Runs a runner's `build()` once, in a sandbox, and keeps what it compiled."""

import base64
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from tiltyard.arena.launcher import Launcher, Plan
from tiltyard.faults import PlatformFault
from tiltyard.files import MB
from tiltyard.games import Colour
from tiltyard.players.base import EntrantFault, NewGame
from tiltyard.players.launch import Host
from tiltyard.players.process import ProcessPlayer
from tiltyard.sandbox.runtimes import layers

_ARCHIVE = "cache.zip"
_LIMIT_S = 1800


def with_cache(
    plan: Plan, launcher: Launcher, host_for: Callable[[Plan], AbstractContextManager[Host]]
) -> Plan:
    runtime, runner = plan.runtime, plan.launch.runner
    # Only the runner's own sources count, so that a change to another runner costs no build.
    sources = sorted([*runtime.runners.glob(f"{runner}.py"), *(runtime.runners / runner).rglob("*.py")])
    contents: list[str | bytes] = [
        launcher.backend.name,
        runtime.name,
        *(path.read_bytes() for path in sources),
    ]

    def build(target: Path) -> None:
        launcher.on_notice(f"Compiling {plan.seat.agent.name}. This happens once.")
        rules = plan.seat.rules.changed(memory_mb=2048, tmp_mb=256, cpu_share=1, warm=False)
        seat = replace(plan.seat, rules=rules, snapshot=False)
        with host_for(Plan(seat, replace(plan.launch, runner="build_cache"), runtime)) as host:
            builder = ProcessPlayer(seat, host)
            try:
                builder.new_game(NewGame("", "", Colour.WHITE, 0))
                answer, _ = builder.exchange({"runner": runner}, _LIMIT_S, 64 * MB)
            except EntrantFault as fault:
                said = builder.all_output()[-2000:]
                raise PlatformFault(f"Compiling {runner} failed: it {fault.reason}. {said}") from None
            finally:
                builder.end_game()
        (target / _ARCHIVE).write_bytes(base64.b64decode(answer[_ARCHIVE]))

    folder = launcher.runtimes.folder / layers.layer_name(runner, runtime.python, contents)
    return replace(plan, cache=layers.ensure(folder, build))
