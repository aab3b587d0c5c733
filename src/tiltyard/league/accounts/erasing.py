"""Taking names out of text that must stay, such as a competition's log."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Q, QuerySet


class Eraser:
    def __init__(self, names: Iterable[str], replacement: str, spared: Collection[str] = ()) -> None:
        """Whole names only, in any case. `spared` are longer names that hold one, and are someone else's."""
        self.names, self._replacement = {name for name in names if name}, replacement
        self._folded = {name.lower() for name in self.names}
        longest_first = sorted({*self.names, *spared}, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w-])", re.I)

    def text(self, text: str) -> str:
        return self._pattern.sub(
            lambda found: self._replacement if found[0].lower() in self._folded else found[0], text
        )

    def mentions(self, *fields: str) -> Q:
        return Q(*((f"{field}__icontains", name) for field in fields for name in self.names), _connector=Q.OR)

    def rows(self, rows: QuerySet[Any], *fields: str) -> None:
        for pk, *texts in rows.filter(self.mentions(*fields)).values_list("pk", *fields):
            changes = {
                field: self.text(text)[: rows.model._meta.get_field(field).max_length]
                for field, text in zip(fields, texts, strict=True)
            }
            rows.model._default_manager.filter(pk=pk).update(**changes)
