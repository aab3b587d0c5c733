"""What a contract asks to have started, and what it gets back."""

import io
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from pydantic import JsonValue

from tiltyard.faults import PlatformFault
from tiltyard.intake.agent import Bundle
from tiltyard.sandbox.base import Freezer
from tiltyard.sandbox.spec import Autopsy

if TYPE_CHECKING:
    from tiltyard.sandbox.toolchains.described import Toolchain


class Source(NamedTuple):
    """How the agent's bundle is built. What that makes is mounted as the working folder."""

    toolchain: "Toolchain"
    build: str


@dataclass(frozen=True)
class Launch:
    # A module or package in `tiltyard.inside` that has `load(config) -> handler`. Empty for a command.
    runner: str
    # Given to `load`, along with "paths": where each of `mounts` really is.
    config: Mapping[str, JsonValue] = field(default_factory=dict)
    # A shell script, which says hello and starts a program.
    command: str | None = None
    source: Source | None = None
    python: str = "3.12"
    # Layers that it cannot run without. chess and numpy are always there.
    libraries: tuple[str, ...] = ()
    # Libraries that the contract promises. Each is added when the source mentions it, or imports it.
    promised: tuple[str, ...] = ()
    mentioned: tuple[str, ...] = ()
    # Those that the playing code imports somewhere. A machine that cannot have them starts no game.
    imported: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    # Read-only folders, by the path at which the agent sees them.
    mounts: Mapping[str, Path] = field(default_factory=dict)
    workdir: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    # Run the runner's `build()` once, and give what it left in NUMBA_CACHE_DIR to every later start.
    build_cache: bool = False
    # Whether it sees the host's compilers and other languages. The rules say.
    host_programs: bool = False
    # Whether one process may play game after game, under rules that say so.
    may_stay_warm: bool = True
    # What it does with the right to ponder: waits for a core of its own, borrows an idle one, or neither.
    off_turn: Literal["needs a core", "likes a core", "idles"] = "idles"
    # Its moves come from a server, so it needs hardly any processor time.
    mostly_waits: bool = False
    # Already leased for that server, if we started it.
    server_cores: tuple[int, ...] = ()


class Loan(NamedTuple):
    """A sandbox as a referee holds it. The supervisor keeps the ownership."""

    wire: socket.socket
    output: io.RawIOBase
    freezer: Freezer
    # Its runner marks the output before each message, since the two are copied apart.
    relayed: bool
    # It has loaded its agent already, and is frozen.
    warm: bool
    # It is a snapshot, which makes a copy of the loaded agent for each game.
    forks: bool
    # Its process may play another game.
    stays_warm: bool
    withheld: tuple[str, ...]
    # Such as "3.11 in place of 3.12", if the contract's own Python could not be had.
    substitute_python: str | None


class Host(Protocol):
    """One seat's way to the supervisor. Any method may raise PlatformFault."""

    def start(self) -> Loan:
        """A running sandbox, after ending the last one."""

    def autopsy(self, wait_s: float) -> Autopsy:
        """Ends the sandbox, and says what state it was in."""

    def provide(self, library: str) -> str:
        """Adds a withheld library to later starts, or says why not. Either way it is withheld no longer."""

    def step_back(self) -> bool:
        """Does without the libraries for which another Python stands in. False if there are none."""

    def confirm_files(self) -> None:
        """Before an agent is blamed: raises PlatformFault if its runtime or files have gone."""

    def keep(self, forks: bool) -> None:
        """The sandbox is frozen, and fit for another game. Without this, it ends with the game."""

    def notice(self, text: str) -> None:
        """Tells the person who runs the game, once."""

    def tend(self) -> None:
        """Call it often while waiting. It drains the opponent's output, and raises if the game is stopped."""


def bundle_folder(bundle: Bundle | None) -> Path:
    if bundle is None or not bundle.path.is_dir():
        raise PlatformFault("An agent's files are missing from the store.")
    return bundle.path
