"""agent.py at the top, and requirements.txt."""

import re

from tiltyard.faults import RefusedError
from tiltyard.files import decode_text
from tiltyard.intake import requirements
from tiltyard.intake.agent import Problem
from tiltyard.intake.layout import ZIP_ENTRY, Evidence, Layout, Reading
from tiltyard.intake.listing import Listing
from tiltyard.players.zip_agent import CONTRACT
from tiltyard.rulesets import RuleSet


def find(listing: Listing, game: str) -> Layout | None:
    return Layout(CONTRACT.name, (ZIP_ENTRY,), Evidence.USUAL_FILE) if ZIP_ENTRY in listing.files else None


def read(listing: Listing, layout: Layout, rules: RuleSet, has_data: bool) -> Reading:
    warnings = [_wrapper_warning(listing)] if listing.wrapper and listing.is_zip else []
    if requirements.FILE_NAME not in listing.files:
        fix = f"Rename it to {requirements.FILE_NAME}."
        near = [name for name in listing.files if re.fullmatch(r"(?i)requirements?(\.txt)+", name)]
        misnamed = [Problem(text=f"{name} is not read, so nothing is installed.", fix=fix) for name in near]
        return Reading(warnings=(*misnamed[:1], *warnings))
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
    return Reading(wanted, warnings=tuple(warnings))


def _wrapper_warning(listing: Listing) -> Problem:
    return Problem(
        text=f"agent.py is inside the folder {listing.wrapper}, not at the root of the zip. "
        "It plays here, but the Chessathon itself refuses such a zip.",
        fix="Zip the files rather than their folder, or use `tiltyard pack`.",
    )
