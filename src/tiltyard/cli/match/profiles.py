"""What `--profile` prints."""

from pathlib import Path

from tiltyard.cli.match.text import count
from tiltyard.cli.pages import write_page
from tiltyard.cli.terminal import notify, say
from tiltyard.reports.profile import profile_page
from tiltyard.workbench.profiling import Profiles, Samples

_FUNCTIONS_SHOWN = 8


def show_profiles(profiles: Profiles, page: Path) -> None:
    if not profiles.by_name:
        notify("There is no profile, since no agent of yours finished a game.")
        return
    for samples in profiles.by_name.values():
        _show(samples)
    if write_page(page, profile_page(profiles)):
        say(f"\nFlame graph and clocks: {page}")


def _show(samples: Samples) -> None:
    profile, rules = samples.summary(), samples.rules
    say(f"\nProfile of {profile.name}: {count(profile.moves, 'move')} in {profile.thinking_s:.1f} s", "bold")
    if profile.functions:
        say("    Own   Total  Function")
    else:
        say("  No function was sampled. That needs an agent in Python, and moves of a few milliseconds.")
    for function in profile.functions[:_FUNCTIONS_SHOWN]:
        say(f"{function.own:7.1%} {function.total:7.1%}  {function.name}  {function.place}")
    clock = f"  Clock: the slowest move took {profile.slowest_move_s:.3f} s"
    if rules.clock and profile.least_clock_s is not None:
        clock += f", and at least {profile.least_clock_s:.1f} s of {rules.clock.base_s:g} s were always left"
    say(f"{clock}.")
    if profile.peak_memory_mb:
        say(f"  Memory: at most {profile.peak_memory_mb:.0f} MB of {rules.memory_mb} MB.")
