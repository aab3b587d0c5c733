"""Reading a roster as spreadsheets and universities' systems save it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from tiltyard.faults import InputError
from tiltyard.files import KB, format_size

MOST_ROWS = 5000
SIZE_LIMIT = 512 * KB
_PROBLEMS_NAMED = 10
_LONGEST = {"email": 254, "name": 200, "ID": 100}
# The headings of each column, the likeliest first, without case, spaces or punctuation.
_HEADINGS = {
    "email": "email emailaddress studentemail universityemail mail emailadresse mailaddress",
    "ID": "id studentid idnumber studentnumber studentno rosterid sisuserid sisid sid userid",
    "name": "name fullname studentname student displayname",
    "first name": "firstname givenname forename",
    "last name": "lastname surname familyname",
}
_EXAMPLE = "such as: email,name,id"


@dataclass(frozen=True)
class Person:
    # In small letters.
    email: str
    name: str
    roster_id: str


def read_roster(text: str) -> list[Person]:
    """All of it, or an InputError that names the bad rows."""
    if len(text) > SIZE_LIMIT:
        raise InputError(f"The roster is larger than the limit of {format_size(SIZE_LIMIT)}.")
    headings, rows = _table(text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    columns = _columns(headings)
    if len(rows) > MOST_ROWS:
        raise InputError(f"The roster has {len(rows):,} people, and the limit is {MOST_ROWS:,}.")
    people, problems = [], []
    first_rows: dict[str, int] = {}
    for number, cells in rows:
        try:
            if any(cells[len(headings) :]):
                raise InputError(
                    "it has more cells than there are headings. Put quotes around a cell with a comma"
                )
            people.append(
                person := _person({key: "".join(cells[at : at + 1]) for key, at in columns.items()})
            )
            for key in filter(None, (person.email, person.roster_id and f"the ID {person.roster_id}")):
                if first_rows.setdefault(key, number) != number:
                    raise InputError(f"{key} is also in row {first_rows[key]}")
        except InputError as error:
            problems.append(f"Row {number}: {error}.")
    if problems:
        unnamed = len(problems[_PROBLEMS_NAMED:])
        more = [f"{unnamed} more have problems."] if unnamed else []
        raise InputError(" ".join([*problems[:_PROBLEMS_NAMED], *more, "Nothing was changed."]))
    return people


def _table(text: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and each row below them with its number. Titles and blank lines may come first."""
    if "\0" in text:
        raise InputError("The roster is not plain text. Save it as CSV, or copy its cells and paste them.")
    lines = text.split("\n")
    for skipped, line in enumerate(lines[:20]):
        delimiter = max(",;\t", key=line.count)
        headings = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        if _find("email", headings) is not None:
            return headings, _rows("\n".join(lines[skipped + 1 :]), delimiter, skipped + 2)
    raise InputError(f"The roster has no column headed email. Begin it with a row of headings, {_EXAMPLE}")


def _rows(text: str, delimiter: str, first_number: int) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[tuple[int, list[str]]] = []
    try:
        rows.extend((number, list(map(_tidy, cells))) for number, cells in enumerate(reader, first_number))
    except csv.Error:
        raise InputError(
            f"Row {first_number + len(rows)}: a quotation mark is out of place, or is never closed."
        ) from None
    return [(number, cells) for number, cells in rows if any(cells)]


def _tidy(cell: str) -> str:
    """Without invisible characters, or the formula by which an export keeps an ID's zeros."""
    visible = "".join(each for each in " ".join(cell.split()) if each.isprintable() or each in "\u200c\u200d")
    return re.sub(r'^="(.*)"$', r"\1", unicodedata.normalize("NFC", visible).strip())


def _find(column: str, headings: list[str]) -> int | None:
    plain = [re.sub(r"[\W_]", "", heading).lower() for heading in headings]
    return next((plain.index(each) for each in _HEADINGS[column].split() if each in plain), None)


def _columns(headings: list[str]) -> dict[str, int]:
    found = {column: at for column in _HEADINGS if (at := _find(column, headings)) is not None}
    others = [
        _tidy(each)[:40] for at, each in enumerate(headings) if at not in found.values() and each.strip()
    ]
    has = {"name": found.keys() & {"name", "first name", "last name"}, "ID": "ID" in found}
    if others and (missing := next((column for column in has if not has[column]), None)):
        raise InputError(
            f"No column is headed {missing}. If it is among these, rename it; if there is none, remove them: "
            f"{', '.join(others[:20])}."
        )
    return found


def _person(cells: dict[str, str]) -> Person:
    cells["email"] = cells["email"].lower().removeprefix("mailto:")
    cells["name"] = cells.get("name") or f"{cells.get('first name', '')} {cells.get('last name', '')}".strip()
    for column, longest in _LONGEST.items():
        if len(cells.get(column, "")) > longest:
            raise InputError(f"the {column} is longer than {longest} characters")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", cells.get("ID", "")):
        raise InputError(f"a spreadsheet has rounded the ID to {cells['ID']}. Format that column as text")
    try:
        validate_email(cells["email"])
    except ValidationError:
        problem = f"“{cells['email'][:60]}” is not an email address" if cells["email"] else "it has no email"
        raise InputError(problem) from None
    return Person(cells["email"], cells["name"], cells.get("ID", ""))
