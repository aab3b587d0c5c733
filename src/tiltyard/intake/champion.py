"""A champion's configs: which files to import, and which must exist."""

import json
from typing import Any

from tiltyard.files import MB
from tiltyard.intake.encodings import decode_source
from tiltyard.intake.listing import Listing
from tiltyard.intake.source import FILE_SCAN_BYTES, Source

MODEL_CONFIG = "config_model.json"
DATA_CONFIG = "config_data.json"
OWNERSHIP_FILE = "AGL_VERIFY.txt"
_CONFIG_LIMIT = MB
_LIST_LIMIT = 10_000


def read_config(listing: Listing, name: str) -> dict[str, Any]:
    """Empty if there is no such file. Keys that we do not know are the champion's own."""
    if name not in listing.files:
        return {}
    text, _ = decode_source(listing.read(name, _CONFIG_LIMIT))
    try:
        config = json.loads(text)
    except json.JSONDecodeError as error:
        fix = _json_advice(text, error.pos)
        raise listing.refuse(f"{name}, line {error.lineno}: not valid JSON ({error.msg}). {fix}") from None
    except (RecursionError, ValueError):
        raise listing.refuse(f"{name} is nested too deeply, or has a huge number. Simplify it.") from None
    if not isinstance(config, dict):
        raise listing.refuse(f"{name} must hold one JSON object, written between {{ and }}.")
    return config


def listed(listing: Listing, config_name: str, key: str) -> list[str]:
    """The file names under a key."""
    names = read_config(listing, config_name).get(key) or []
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise listing.refuse(f'{config_name}: "{key}" must be a list of file names, such as ["a.py"].')
    if len(names) > _LIST_LIMIT:
        raise listing.refuse(f'{config_name}: "{key}" lists more than {_LIST_LIMIT:,} files.')
    return ["/".join(listing.split(name.strip())) for name in names]


def configured_modules(listing: Listing) -> tuple[str, ...]:
    """Empty if the config names none."""
    if modules := listed(listing, MODEL_CONFIG, "modules"):
        files = [name if name.endswith(".py") else f"{name.replace('.', '/')}.py" for name in modules]
        key = "modules"
    elif (entry := read_config(listing, MODEL_CONFIG).get("entrypoint")) is not None:
        if not isinstance(entry, str) or not entry.strip().endswith(".py") or len(entry.split()) > 1:
            raise listing.refuse(
                f'{MODEL_CONFIG}: "entrypoint" is {entry!r:.80}, but must end in .py and have no spaces.'
            )
        files, key = ["/".join(listing.split(entry.strip()))], "entrypoint"
    else:
        return ()
    for name in files:
        if name not in listing.files:
            raise listing.refuse(
                f'no entry point: {MODEL_CONFIG} names {name[:200]} under "{key}", {_missing(name, listing)}'
            )
    return tuple(files)


def unconfigured_module(listing: Listing, game: str) -> str | None:
    if (conventional := f"{game}_mcvs.py") in listing.files:
        return conventional
    scripts = [name for name in listing.files if name.endswith(".py") and "/" not in name]
    if len(scripts) != 1:
        return None
    source = Source.parse(listing.head(scripts[0], FILE_SCAN_BYTES))
    return scripts[0] if source.may_define("load") and source.may_define("get_move") else None


def require_files(listing: Listing, names: list[str], lister: str) -> None:
    if (name := listing.lacks(names)) is not None:
        raise listing.refuse(f"{lister} lists {name[:200]}, {_missing(name, listing)}")


def holds_data(listing: Listing) -> bool:
    return any(not name.startswith(".") and name != "README.md" for name in listing.files)


def _json_advice(text: str, position: int) -> str:
    if not text.strip():
        return "The file is empty."
    for marks, advice in (
        ("“”‘’'", 'Use straight quotes, and double ones (").'),
        ("/#", "JSON has no comments."),
        ("`", "Remove the ``` lines around it."),
    ):
        if text[position:].startswith(tuple(marks)):
            return advice
    return "Look for a stray or missing comma or quote."


def _missing(name: str, listing: Listing) -> str:
    for other in listing.files:
        if other.lower() == name.lower():
            return f"but the file is called {other}. Letter case matters."
    return "which is missing. Add the file, or correct the name."
