import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.faults import InputError
from tiltyard.files import text_of
from tiltyard.league.events.roster_file import MOST_ROWS, Person, read_roster

PEOPLE = [
    Person("ada@example.org", "Lovelace, Ada", "007"),
    Person("zoe@example.org", "Zoë O'Neil; Jr", "A-12"),
]


@given(
    columns=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    before=st.sampled_from(["", "\n", "sep=;\n", "Class list, spring\n\n"]),
    after=st.sampled_from(["", "\n\n", " \n"]),
)
def test_a_roster_reads_the_same_however_it_was_saved(
    columns, case, delimiter, quoting, line_end, encoding, before, after
):
    headings = [case(each) for each in ("e-mail address", "full name", "student id", "section")]
    rows = [
        headings,
        *([case(each.email) + " ", each.name, each.roster_id, "B"] for each in PEOPLE),
        [""] * 4,
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([row[at] for at in columns] for row in rows)
    assert read_roster(text_of((before + text.getvalue() + after).encode(encoding), "roster")) == PEOPLE


def test_names_in_two_columns_and_ids_kept_by_a_formula():
    text = 'Surname,First name,ID number,Email\nLovelace,Ada,="007",\u200bada@example.org\u00a0'
    assert read_roster(text) == [Person("ada@example.org", "Ada Lovelace", "007")]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "no column headed email"),
        (b"ada@example.org,Ada,1", "no column headed email"),
        (b"PK\x03\x04\x14\x00", "this is a zip"),
        (b"email,name,Matrikel\na@example.org,A,1", "No column is headed ID.*Matrikel"),
        (b"email,name\nada,Ada\n\n,Bo", "Row 2: “ada” is not an email address. Row 4: it has no email"),
        (b"email,name\na@example.org,Lovelace, Ada", "Row 2: it has more cells"),
        (b'email,name\na@example.org,"Ada\nb@example.org,Bo', "Row 2: a quotation mark"),
        (b"email\na@example.org\nA@example.org", "Row 3: a@example.org is also in row 2"),
        (b"email,id\na@example.org,1\nb@example.org,1", "Row 3: the ID 1 is also in row 2"),
        (b"email,id\na@example.org,1.23457E+11", "Row 2: a spreadsheet has rounded"),
        (b"email" + b"\nx" * 12, "2 more have problems"),
        (b"email" + b"\nx" * (MOST_ROWS + 1), "the limit is 5,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_roster_is_told_why(raw, cause):
    with pytest.raises(InputError, match=cause):
        read_roster(text_of(raw, "roster"))


@given(st.text(',;\t"\n\r =\0a@.é', max_size=60))
def test_any_text_is_read_or_refused(rows):
    try:
        people = read_roster("email,name,id\n" + rows)
    except InputError:
        return
    assert all("@" in person.email for person in people)
