"""`tiltyard doctor`: what this machine enforces, and how much it can play."""

from tiltyard.arena.health import play_trial
from tiltyard.arena.supervisor import Supervisor
from tiltyard.cli import options
from tiltyard.cli.runtime import show_runtimes
from tiltyard.cli.terminal import notify, say
from tiltyard.faults import InputError, PlatformFault
from tiltyard.intake.uci_engine import find_stockfish
from tiltyard.players.launch import Launch
from tiltyard.rulesets import load_rules, shipped_names
from tiltyard.sandbox.toolchains.described import own_folder, toolchains


def command(sandbox: options.SandboxName = None) -> None:
    """Show what is enforced here, and how many games fit at once."""
    with Supervisor(sandbox, on_notice=notify) as supervisor:
        play_trial(supervisor)
        _show_sandbox(supervisor)
        _show_capacity(supervisor)
        say()
        show_runtimes(supervisor.launcher.runtimes)
        _show_toolchains(supervisor)
    try:
        say(f"\nStockfish: {find_stockfish()}")
    except InputError as error:
        say(f"\n{error} Only reviews, evaluations and uci:stockfish need it.", "yellow")


def _show_sandbox(supervisor: Supervisor) -> None:
    say(f"Sandbox: {supervisor.sandbox_name}. A trial game was played.", "bold")
    for limit, mechanism in supervisor.launcher.backend.mechanisms.items():
        say(f"  ok       {limit:<17}{mechanism}")
    for gap in supervisor.gaps:
        say(f"  MISSING  {gap.limit:<17}{gap.cause}", "yellow")
        say(f"  {'':<26}Fix: {gap.fix}")


def _show_toolchains(supervisor: Supervisor) -> None:
    say(f"\nToolchains for programs. More can be added in {own_folder()}", "bold")
    launcher = supervisor.launcher
    runtime = launcher.runtime_for(Launch(""))
    for name, toolchain in toolchains().items():
        try:
            found = launcher.backend.find_toolchain(toolchain, runtime)
            say(f"  {name:<12}{found.version}, at {found.programs[0]}")
        except PlatformFault:
            say(f"  {name:<12}missing. {toolchain.install}", "yellow")


def _show_capacity(supervisor: Supervisor) -> None:
    leases = supervisor.leases
    say(f"\nGames at once, on {leases.core_count} core(s) and {leases.memory_mb / 1024:.1f} GB", "bold")
    for rules in map(load_rules, shipped_names()):
        note = ", without pondering" if rules.ponder and leases.core_count < 2 else ""
        say(f"  {rules.name:<18}{leases.capacity(1 + rules.ponder, 2 * rules.memory_mb)}{note}")
