"""Which of its files a Python agent seems to use. It goes by the source's text, so it is only a hint."""

import fnmatch
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from tiltyard.intake import champion
from tiltyard.intake.agent_file import FILE_NAME
from tiltyard.intake.contracts import contract_named
from tiltyard.intake.layout import Layout
from tiltyard.intake.listing import Listing
from tiltyard.intake.source import FILE_SCAN_BYTES, TOTAL_SCAN_BYTES, Source, reachable

_FOR_THE_PLATFORM = (FILE_NAME, "requirements.txt", champion.MODEL_CONFIG, champion.OWNERSHIP_FILE)
_FOR_PEOPLE = re.compile(r"(?i)(?:readme|licen[cs]e|copying|notice)\b.*")
# As in "net_{layer}.npy", "net_%d.npy" and "*.npy".
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%\d*[ds]|\*+")


class Usage(NamedTuple):
    # The names in its imports and strings, each path in its parts, and whatever its config lists.
    mentioned: frozenset[str]
    unused: list[str]

    @staticmethod
    def of(listing: Listing, layout: Layout) -> "Usage":
        contract, sources, budget = contract_named(layout.contract), {}, TOTAL_SCAN_BYTES
        for name in sorted(listing.files, key=lambda name: (name not in layout.modules, name.count("/"))):
            if contract.python and name.endswith(".py") and not name.startswith(".") and budget > 0:
                sources[name] = Source.parse(raw := listing.head(name, FILE_SCAN_BYTES))
                budget -= len(raw)
        reached = reachable(sources, layout.modules)
        words = {*layout.modules, *reached}
        for source in reached.values():
            words |= source.path_words()
            words.update(word + suffix for word in source.imported_words() for suffix in ("", ".py"))
        if contract.takes_data:
            words.update(champion.listed(listing, champion.MODEL_CONFIG, "files"))
        globs = [_PLACEHOLDER.sub("*", word) for word in words if 0 < len(_PLACEHOLDER.findall(word)) < 3]
        globs = [glob for glob in globs if re.search(r"\.\w+$", glob)]

        def is_used(name: str) -> bool:
            path = PurePosixPath(name)
            if not contract.python:
                return name.endswith(layout.texts) or name in _FOR_THE_PLATFORM
            if name.endswith(".py"):
                return name in reached
            # A folder that it names may be read whole.
            return (
                name in _FOR_THE_PLATFORM
                or bool(_FOR_PEOPLE.fullmatch(name))
                or not words.isdisjoint((name, path.name, path.stem, path.parent.name or name))
                or any(fnmatch.fnmatchcase(path.name, glob) for glob in globs)
            )

        return Usage(frozenset(words), [name for name in sorted(listing.files) if not is_used(name)])

    def spells_out(self, name: str) -> bool:
        return name in self.mentioned or self.mentioned.issuperset(name.split("/"))
