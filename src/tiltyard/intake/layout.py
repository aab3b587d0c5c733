"""Which contract a submission follows, and where its entry point is."""

from enum import IntEnum
from typing import NamedTuple

from pydantic import JsonValue

from tiltyard.intake import champion
from tiltyard.intake.agent import Problem
from tiltyard.intake.contracts import all_contracts
from tiltyard.intake.listing import Listing

ZIP_ENTRY = "agent.py"


class Evidence(IntEnum):
    """Why files look like a contract's. The strongest wins."""

    OTHER_LANGUAGE = 1
    LIKELY_FILE = 2
    USUAL_FILE = 3
    SIGNATURE = 4
    CONFIG = 5
    DECLARED = 6


class Layout(NamedTuple):
    contract: str
    modules: tuple[str, ...]
    evidence: Evidence
    # The files whose names end so are text, and are converted to UTF-8.
    texts: tuple[str, ...] = (".py",)
    options: dict[str, JsonValue] = {}


class Reading(NamedTuple):
    """What a contract makes of its own files."""

    requirements: tuple[str, ...] = ()
    # The names that its own files, and its data, must hold.
    files: tuple[str, ...] = ()
    data_files: tuple[str, ...] = ()
    warnings: tuple[Problem, ...] = ()


def find_layout(listing: Listing, game: str) -> Layout:
    listing.settle()
    finders = (contract.part("layout").find for contract in all_contracts() if contract.has_files)
    found: list[Layout] = [layout for find in finders if (layout := find(listing, game))]
    if not found:
        # The entry point itself may be what could not be listed.
        obstacle = next((why for name, why in listing.obstacles.items() if not listing.may_go(name)), "")
        raise listing.refuse(listing.agent_file_problem or obstacle or f"no entry point: {_advice(listing)}")
    return max(found, key=lambda layout: layout.evidence)


def _advice(listing: Listing) -> str:
    if not listing.files:
        return f"it is empty. Add {ZIP_ENTRY}, or a champion's {champion.MODEL_CONFIG} and code."
    if champion.MODEL_CONFIG in listing.files:
        return f'{champion.MODEL_CONFIG} does not name the code. Add "entrypoint": "my_bot.py".'
    for name in sorted(listing.files, key=len):
        for wanted in (ZIP_ENTRY, champion.MODEL_CONFIG, "agent.toml"):
            if name != wanted and name.rpartition("/")[2].lower() in (wanted, f"{wanted}.txt"):
                return f"{wanted} must be at the top, with just that name, but it is at {name}."
    return (
        f"it has neither {ZIP_ENTRY} nor a champion's {champion.MODEL_CONFIG}, nor a program's main file "
        "or an agent.toml that names its language. `tiltyard init` makes one."
    )
