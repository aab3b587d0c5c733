"""What the rest of Tiltyard may know of a contract. Each is one folder of `tiltyard.players`:

    __init__   CONTRACT, as below
    layout     find(listing, game) and read(listing, layout, rules, has_data), if it comes as files
    player     describe(seat, game) and make_player(seat, game, host)
    advice     advise(mishap), for the mistakes that only its authors make
    starter    files(game, language) and next_steps(folder, game), if `tiltyard init` can write one

A part is imported when it is first needed, so that a referee loads only the players that it seats.
"""

import importlib
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

_FOLDERS = ("zip_agent", "champion", "program", "llm", "house", "uci")


@dataclass(frozen=True)
class Contract:
    name: str
    # As in "This competition takes zip agents".
    plural: str
    # How it is called, for a competition's rules.
    summary: str = ""
    # Whether a competition can ask for it.
    is_entered: bool = False
    # Whether it comes as a folder or zip of source.
    has_files: bool = False
    takes_data: bool = False
    # None plays under whatever the other side brings.
    default_rules: str | None = None
    # Whether one of the published competitions takes it.
    is_published: bool = True
    chess_only: bool = False
    # Whether its agents may use the opponent's time, and so need a core of their own under such rules.
    ponders: bool = False
    # Whether its sandbox uses the rule set's memory.
    needs_memory: bool = True
    # Two games against the house, a move in each of some positions, or a trial of its model.
    check: Literal["games", "positions", "model"] = "positions"
    # The Python and libraries that its agents are promised.
    python: str | None = None
    libraries: tuple[str, ...] = ()
    installs_requirements: bool = False
    # The agents that come with it.
    kinds: tuple[str, ...] = ()

    def part(self, name: Literal["layout", "player", "advice", "starter"]) -> Any:
        return importlib.import_module(f"{_packages()[self.name]}.{name}")


@cache
def _packages() -> dict[str, str]:
    names = (f"tiltyard.players.{folder}" for folder in _FOLDERS)
    return {importlib.import_module(name).CONTRACT.name: name for name in names}


def contract_named(name: str) -> Contract:
    contract: Contract = importlib.import_module(_packages()[name]).CONTRACT
    return contract


def all_contracts() -> list[Contract]:
    return [contract_named(name) for name in _packages()]


def usual_contracts() -> tuple[str, ...]:
    """What a competition takes unless it says otherwise."""
    return tuple(each.name for each in all_contracts() if each.python)
