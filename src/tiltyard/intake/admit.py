"""A zip or folder in; a checked agent, whose files are in the store, out."""

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tiltyard.faults import RefusedError
from tiltyard.files import cache_dir, decode_text, printable
from tiltyard.games import Game
from tiltyard.intake import champion, requirements, source
from tiltyard.intake.agent import Agent, Bundle, Problem
from tiltyard.intake.encodings import rewrite_as_utf8
from tiltyard.intake.layout import Layout, find_layout
from tiltyard.intake.listing import Listing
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
    champion_only: bool = False,
) -> Agent:
    """Raises RefusedError, and then stores nothing. No code of the agent's is run.

    `data` is for a champion, and a zip agent ignores it. Messages call the two paths by their labels.
    """
    exclude = [*exclude, store.root, cache_dir()]
    with contextlib.ExitStack() as stack:
        listing = stack.enter_context(open_listing(path, rules.bundle_files, label=label, exclude=exclude))
        layout = find_layout(listing, game if isinstance(game, str) else game.name)
        if champion_only and layout.contract != "champion":
            raise listing.refuse(
                f"it holds a zip agent, and a champion is needed here. Add {champion.MODEL_CONFIG}, "
                'with an "entrypoint" that defines load(ctx) and get_move(state, fen, player).'
            )
        wanted, warnings = _read_requirements(listing, layout, rules)
        data_folder = None
        if layout.contract == "champion":
            needed = _check_champion(listing, has_data=data is not None)
            if data is not None:
                data_folder, data_warnings = stack.enter_context(
                    _unpacked_data(data, needed, rules, store, data_label, exclude)
                )
                warnings += data_warnings
        elif listing.wrapper and path.is_file():
            warnings.append(_wrapper_warning(listing))

        folder = stack.enter_context(store.scratch())
        warnings += _unpack_code(listing, layout, folder, rules)
        files = files_in(folder)
        warnings += source.shadow_warnings(files)
        sources = source.read_sources(files, first=layout.modules)
        return Agent(
            name=name or name_of(path),
            contract=layout.contract,
            code=store.keep(folder),
            data=store.keep(data_folder) if data_folder else None,
            modules=layout.modules,
            requirements=wanted,
            libraries=source.mentioned_libraries(sources.values()),
            imports=source.outside_imports(source.reachable(sources, layout.modules), files),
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
    config = champion.MODEL_CONFIG if layout.contract == "champion" else None
    texts = {name: file for name, file in files_in(folder).items() if name.endswith(".py") or name == config}
    return warnings + rewrite_as_utf8(texts)


def _wrapper_warning(listing: Listing) -> Problem:
    return Problem(
        text=f"agent.py is inside the folder {listing.wrapper}, not at the root of the zip. "
        "It plays here, but the Chessathon itself refuses such a zip.",
        fix="Zip the files rather than their folder, or use `tiltyard pack`.",
    )


def _read_requirements(
    listing: Listing, layout: Layout, rules: RuleSet
) -> tuple[tuple[str, ...], list[Problem]]:
    if requirements.FILE_NAME not in listing.files:
        fix = f"Rename it to {requirements.FILE_NAME}."
        near = [name for name in listing.files if re.fullmatch(r"(?i)requirements?(\.txt)+", name)]
        return (), [
            Problem(text=f"{name} is not read, so nothing is installed.", fix=fix) for name in near[:1]
        ]
    if layout.contract == "champion":
        text = "Nothing is installed for a champion, so requirements.txt is ignored."
        return (), [Problem(text=text, fix="Use only numpy, chess and torch.")]
    raw = listing.read(requirements.FILE_NAME, requirements.SIZE_LIMIT)
    try:
        wanted = requirements.parse_requirements(decode_text(raw))
    except RefusedError as error:
        raise listing.refuse(str(error)) from None
    if wanted and not rules.requirements:
        raise listing.refuse(
            f"the rule set {rules.name} does not allow requirements.txt. "
            "Remove it, and use only the libraries that are provided."
        )
    return wanted, []


def _check_champion(listing: Listing, *, has_data: bool) -> list[str]:
    """Returns the names that its data must hold."""
    config = champion.MODEL_CONFIG
    champion.require_files(listing, champion.listed(listing, config, "files"), config)
    needed = champion.listed(listing, config, "data_files")
    if needed and not has_data:
        raise listing.refuse(
            f'{config} lists {needed[0][:200]} under "data_files", but there is no data. '
            "Give a data folder with --data or, on a site, a data repo."
        )
    return needed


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
    with open_listing(path, rules.bundle_files, label=label, exclude=exclude) as listing:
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
