"""A config that names the code, or else a file that looks like a champion's."""

from tiltyard.intake import champion, requirements
from tiltyard.intake.agent import Problem
from tiltyard.intake.champion import MODEL_CONFIG
from tiltyard.intake.layout import ZIP_ENTRY, Evidence, Layout, Reading
from tiltyard.intake.listing import Listing
from tiltyard.intake.source import FILE_SCAN_BYTES, Source
from tiltyard.players.champion import CONTRACT
from tiltyard.rulesets import RuleSet

_TEXTS = (".py", f"/{MODEL_CONFIG}")


def find(listing: Listing, game: str) -> Layout | None:
    if modules := champion.configured_modules(listing):
        return Layout(CONTRACT.name, modules, Evidence.CONFIG, _TEXTS)
    if ZIP_ENTRY in listing.files:
        source = Source.parse(listing.head(ZIP_ENTRY, FILE_SCAN_BYTES))
        is_champion = source.required_parameters("get_move") == 3 and source.may_define("load")
        return Layout(CONTRACT.name, (ZIP_ENTRY,), Evidence.SIGNATURE, _TEXTS) if is_champion else None
    module = champion.unconfigured_module(listing, game)
    return Layout(CONTRACT.name, (module,), Evidence.LIKELY_FILE, _TEXTS) if module else None


def read(listing: Listing, layout: Layout, rules: RuleSet, has_data: bool) -> Reading:
    files = champion.listed(listing, MODEL_CONFIG, "files")
    champion.require_files(listing, files, MODEL_CONFIG)
    needed = champion.listed(listing, MODEL_CONFIG, "data_files")
    if needed and not has_data:
        raise listing.refuse(
            f'{MODEL_CONFIG} lists {needed[0][:200]} under "data_files", but there is no data. '
            "Give a data folder with --data or, on a site, a data repo."
        )
    ignored = Problem(
        text="Nothing is installed for a champion, so requirements.txt is ignored.",
        fix="Use only numpy, chess and torch.",
    )
    warnings = (ignored,) if requirements.FILE_NAME in listing.files else ()
    return Reading(files=tuple(files), data_files=tuple(needed), warnings=warnings)
