"""A language that agent.toml names, or else a main file at the top."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tiltyard.intake.agent_file import FILE_NAME, AgentFile
from tiltyard.intake.layout import ZIP_ENTRY, Evidence, Layout, Reading
from tiltyard.intake.listing import Listing
from tiltyard.players.program import CONTRACT
from tiltyard.rulesets import RuleSet
from tiltyard.sandbox.toolchains.described import PYTHON, Toolchain, toolchains


class Recipe(BaseModel):
    """The `options` of a program."""

    model_config = ConfigDict(defer_build=True, frozen=True)

    language: str
    protocol: Literal["lines", "uci"] = "lines"
    # None is the language's usual one.
    build: str | None = None
    run: str | None = None
    uci_options: dict[str, str] = {}


def find(listing: Listing, game: str) -> Layout | None:
    # agent.py outweighs another language's main file, so the toolchains need not be read.
    if listing.agent_file is None and ZIP_ENTRY in listing.files:
        return None
    file = listing.agent_file or AgentFile()
    if file.language == PYTHON:
        return None
    toolchain = toolchains()[file.language] if file.language else _by_files(listing, file)
    if toolchain is None:
        return None
    recipe = Recipe(
        language=toolchain.name,
        protocol=file.protocol,
        build=file.build,
        run=file.run,
        uci_options={name: _as_uci(value) for name, value in file.options.items()},
    )
    return Layout(
        CONTRACT.name,
        tuple(name for name in toolchain.entries if name in listing.files)[:1],
        Evidence.DECLARED if file.language else Evidence.OTHER_LANGUAGE,
        toolchain.suffixes,
        recipe.model_dump(),
    )


def read(listing: Listing, layout: Layout, rules: RuleSet, has_data: bool) -> Reading:
    if listing.agent_file_problem:
        raise listing.refuse(listing.agent_file_problem)
    recipe = Recipe.model_validate(layout.options)
    toolchain = toolchains()[recipe.language]
    if not any(name.endswith(toolchain.suffixes) for name in listing.files):
        raise listing.refuse(
            f"{FILE_NAME} says {recipe.language}, but it has no {toolchain.suffixes[0]} file."
        )
    if recipe.uci_options and recipe.protocol != "uci":
        raise listing.refuse(
            f'{FILE_NAME}: [options] are for an engine. Add protocol = "uci", or remove them.'
        )
    return Reading()


def _by_files(listing: Listing, file: AgentFile) -> Toolchain | None:
    """With a build of its own, it needs no main file, and is in the language of most of its source."""
    known = toolchains().values()
    if found := next((each for each in known if listing.files.keys() & each.entries), None):
        return found
    if not (file.build or file.run or file.protocol == "uci"):
        return None
    counts = {each.name: sum(name.endswith(each.suffixes) for name in listing.files) for each in known}
    commonest = max(counts, key=counts.__getitem__)
    return toolchains()[commonest] if counts[commonest] else None


def _as_uci(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
