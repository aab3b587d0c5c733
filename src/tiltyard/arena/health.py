"""Proves that this machine can play, and builds all that the contracts promise."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import PlatformFault
from tiltyard.games import Termination
from tiltyard.intake.contracts import all_contracts
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import Seat
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules
from tiltyard.sandbox.backends import open_backend
from tiltyard.sandbox.runtimes.assembly import Needs, Runtimes

PROMISES = {each.name: (each.python, each.libraries) for each in all_contracts() if each.python}


@dataclass(frozen=True)
class RuntimeStatus:
    contract: str
    promised_python: str
    # None if it is not on this machine.
    found_python: str | None
    built: dict[str, bool]


def play_trial(supervisor: Supervisor) -> None:
    """A few moves between house agents. Raises PlatformFault if they could not be played."""
    rules = load_rules("chessathon").changed(ply_cap=4)
    seat = Seat(house_agent("random"), rules)
    record = supervisor.play(GameSpec("breakthrough", seat, seat, rules))
    if record.termination is not Termination.PLY_CAP:
        raise PlatformFault(record.reason)


@contextmanager
def runtimes_of(sandbox: str | None, on_notice: Callable[[str], None]) -> Iterator[Runtimes]:
    """A container has its image's Pythons, and so layers of its own. The others share this machine's."""
    if sandbox in ("docker", "podman"):
        with closing(open_backend(sandbox)) as backend:
            yield Runtimes(on_notice, backend.pythons(on_notice))
    else:
        yield Runtimes(on_notice)


def runtime_statuses(runtimes: Runtimes) -> Iterator[RuntimeStatus]:
    for contract, (release, libraries) in PROMISES.items():
        python = runtimes.pythons.find(release)
        built = {
            name: python is not None and runtimes.is_built(name, python) for name in ("base", *libraries)
        }
        yield RuntimeStatus(contract, release, ".".join(map(str, python.version)) if python else None, built)


def build_runtimes(runtimes: Runtimes) -> list[str]:
    """Builds all that it can, and returns a sentence for each promise that it could not keep."""
    shortfalls = []
    for contract, (release, libraries) in PROMISES.items():
        for library in libraries:
            try:
                runtime = runtimes.resolve(Needs(release, (library,)))
            except PlatformFault as fault:
                shortfalls.append(str(fault))
                continue
            if runtime.stands_in_for:
                shortfalls.append(
                    f"{contract.capitalize()} agents that use {library} run on Python "
                    f"{runtime.python.release}, not {release}."
                )
    return shortfalls
