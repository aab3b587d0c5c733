"""What a program's sandbox runs, and which protocol it is spoken to in."""

from string import Template

from tiltyard.faults import PlatformFault
from tiltyard.players.base import Player, Seat
from tiltyard.players.launch import Host, Launch, Source, bundle_folder
from tiltyard.players.program.layout import Recipe
from tiltyard.players.program.lines import LinePlayer
from tiltyard.players.program.uci import EnginePlayer
from tiltyard.sandbox.toolchains.described import toolchains

# The rest of its memory is left for the runtime's own code, stacks and scratch files.
_HEAP_SHARE = 0.6


def describe(seat: Seat, game: str) -> Launch:
    recipe = Recipe.model_validate(seat.agent.options)
    toolchain = toolchains().get(recipe.language)
    if toolchain is None:
        raise PlatformFault(f"This machine has no toolchain file for {recipe.language}.")
    bundle_folder(seat.agent.code)
    sizes = {"memory_mb": seat.rules.memory_mb, "heap_mb": int(seat.rules.memory_mb * _HEAP_SHARE)}
    env = {name: Template(value).safe_substitute(sizes) for name, value in toolchain.run_env.items()}
    return Launch(
        "",
        source=Source(toolchain, toolchain.build if recipe.build is None else recipe.build),
        # The shell says hello, before any of the entrant's code has run.
        command=f"echo hello\n{recipe.run or toolchain.run}",
        workdir="/agent",
        # An engine has its parameters as options.
        env=env if recipe.protocol == "uci" else env | seat.agent.parameters,
        may_stay_warm=False,
        off_turn="idles" if recipe.protocol == "uci" else "needs a core",
    )


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return (EnginePlayer if seat.agent.options["protocol"] == "uci" else LinePlayer)(seat, host)
