"""A zip or folder in; a checked agent, whose files are in the store, out."""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

from tiltyard.files import cache_dir, printable
from tiltyard.games import Game
from tiltyard.intake import champion, source
from tiltyard.intake.agent import Agent, Bundle, Problem
from tiltyard.intake.contracts import Contract, contract_named
from tiltyard.intake.encodings import rewrite_as_utf8
from tiltyard.intake.layout import Layout, Reading, find_layout
from tiltyard.intake.listing import Listing
from tiltyard.intake.obstacles import clear_obstacles
from tiltyard.intake.store import BundleStore, files_in
from tiltyard.intake.unpacking import open_listing, unpack
from tiltyard.rulesets import RuleSet


def admit(
    path: Path,
    rules: RuleSet,
    game: Game | str,
    store: BundleStore,
    *,
    data: Path | None = None,
    name: str | None = None,
    label: str | None = None,
    data_label: str | None = None,
    exclude: Collection[Path] = (),
    only: Contract | None = None,
    at_home: bool = False,
) -> Agent:
    """Raises RefusedError, and then stores nothing. No code of the agent's is run.

    `data` is for a champion, and other contracts ignore it. Messages call the two paths by their labels.
    `at_home`, every obstacle is named at once, and those that git ignores are left out.
    """
    exclude = [*exclude, store.root, cache_dir()]
    with contextlib.ExitStack() as stack:
        listing = stack.enter_context(
            open_listing(path, rules.bundle_files, label=label, exclude=exclude, at_home=at_home)
        )
        layout = find_layout(listing, game if isinstance(game, str) else game.name)
        contract = contract_named(layout.contract)
        if only and contract != only:
            raise listing.refuse(
                f"only {only.plural} are taken here, and not {contract.plural}. {only.summary}"
            )
        left_out = clear_obstacles(listing, layout, rules, data is not None) if at_home else []
        reading: Reading = contract.part("layout").read(listing, layout, rules, data is not None)
        warnings = [*left_out, *reading.warnings, *_agent_file_warnings(listing)]
        data_folder = None
        if contract.takes_data and data is not None:
            data_folder, data_warnings = stack.enter_context(
                _unpacked_data(data, list(reading.data_files), rules, store, data_label, exclude)
            )
            warnings += data_warnings

        folder = stack.enter_context(store.scratch())
        warnings += _unpack_code(listing, layout, folder, rules)
        files = files_in(folder)
        warnings += source.shadow_warnings(files) if contract.python else []
        sources = source.read_sources(files, first=layout.modules) if contract.python else {}
        playing = source.reachable(sources, layout.modules).values()
        return Agent(
            name=name or name_of(path),
            contract=layout.contract,
            code=store.keep(folder),
            data=store.keep(data_folder) if data_folder else None,
            modules=layout.modules,
            requirements=reading.requirements,
            options=layout.options,
            libraries=source.mentioned_libraries(playing),
            imports=source.outside_imports(playing, files),
            warnings=tuple(warnings),
        )


def admit_code(path: Path, rules: RuleSet, game: str, store: BundleStore, *, label: str) -> Bundle:
    """Makes the code bundle of an admitted agent again, without its data."""
    with open_listing(path, rules.bundle_files, label=label) as listing, store.scratch() as folder:
        _unpack_code(listing, find_layout(listing, game), folder, rules, admitted=True)
        return store.keep(folder)


def admit_data(path: Path, rules: RuleSet, store: BundleStore, *, label: str | None = None) -> Bundle | None:
    """Makes an admitted champion's data bundle again. None if the folder holds no data."""
    with _unpacked_data(path, [], rules, store, label, (), admitted=True) as (folder, _):
        return store.keep(folder) if folder else None


def name_of(path: Path) -> str:
    path = path.absolute() if path.name not in ("", "..") else path.resolve()
    name = path.stem if path.suffix.lower() == ".zip" else path.name
    return " ".join(printable(name).split()) or "agent"


def _unpack_code(
    listing: Listing, layout: Layout, folder: Path, rules: RuleSet, admitted: bool = False
) -> list[Problem]:
    warnings = unpack(listing, folder, rules.bundle_mb, admitted=admitted)
    texts = {name: file for name, file in files_in(folder).items() if f"/{name}".endswith(layout.texts)}
    return warnings + rewrite_as_utf8(texts)


def _agent_file_warnings(listing: Listing) -> list[Problem]:
    if not listing.agent_file_problem:
        return []
    fix = "Correct it, unless it is a file for the agent's own use."
    return [Problem(text=f"{listing.agent_file_problem} The file is therefore ignored.", fix=fix)]


@contextlib.contextmanager
def _unpacked_data(
    path: Path,
    needed: list[str],
    rules: RuleSet,
    store: BundleStore,
    label: str | None,
    exclude: Collection[Path],
    admitted: bool = False,
) -> Iterator[tuple[Path | None, list[Problem]]]:
    with open_listing(path, rules.bundle_files, label=label, exclude=exclude, is_data=True) as listing:
        if path.is_file() and _is_wrapped(listing, needed, path.stem):
            listing.unwrap()
        config = champion.DATA_CONFIG
        champion.require_files(listing, needed, f'"data_files" in {champion.MODEL_CONFIG}')
        champion.require_files(listing, champion.listed(listing, config, "files"), config)
        if not champion.holds_data(listing):
            yield None, []
            return
        with store.scratch() as folder:
            warnings = unpack(listing, folder, rules.bundle_mb, admitted=admitted)
            configs = {config: folder / config} if config in listing.files else {}
            yield folder, warnings + rewrite_as_utf8(configs)


def _is_wrapped(listing: Listing, needed: list[str], zip_stem: str) -> bool:
    """Data may really consist of one folder, so it takes a sign that a zip tool added it."""
    folder = listing.sole_folder()
    if folder is None:
        return False
    if needed:
        return listing.lacks(needed) is not None
    return folder == zip_stem or f"{folder}/{champion.DATA_CONFIG}" in listing.files
