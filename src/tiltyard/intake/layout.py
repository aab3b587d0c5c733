"""Which contract a submission follows, and where its entry point is."""

from dataclasses import dataclass
from typing import Literal

from tiltyard.intake import champion
from tiltyard.intake.listing import Listing
from tiltyard.intake.source import FILE_SCAN_BYTES, Source

ZIP_ENTRY = "agent.py"


@dataclass(frozen=True)
class Layout:
    contract: Literal["zip", "champion"]
    modules: tuple[str, ...]


def find_layout(listing: Listing, game: str) -> Layout:
    """Steps into any folder that a zip tool wrapped around the files."""
    while listing.unwrap():
        pass
    if modules := champion.configured_modules(listing):
        return Layout("champion", modules)
    if ZIP_ENTRY in listing.files:
        source = Source.parse(listing.head(ZIP_ENTRY, FILE_SCAN_BYTES))
        is_champion = source.required_parameters("get_move") == 3 and source.may_define("load")
        return Layout("champion" if is_champion else "zip", (ZIP_ENTRY,))
    if module := champion.unconfigured_module(listing, game):
        return Layout("champion", (module,))
    raise listing.refuse(f"no entry point: {_advice(listing)}")


def _advice(listing: Listing) -> str:
    if not listing.files:
        return f"it is empty. Add {ZIP_ENTRY}, or a champion's {champion.MODEL_CONFIG} and code."
    if champion.MODEL_CONFIG in listing.files:
        return f'{champion.MODEL_CONFIG} does not name the code. Add "entrypoint": "my_bot.py".'
    for name in sorted(listing.files, key=len):
        for wanted in (ZIP_ENTRY, champion.MODEL_CONFIG):
            if name.rpartition("/")[2].lower() in (wanted, f"{wanted}.txt"):
                return f"{wanted} must be at the top, with just that name, but it is at {name}."
    return f"it has neither {ZIP_ENTRY} nor a champion's {champion.MODEL_CONFIG}. `tiltyard init` makes one."
