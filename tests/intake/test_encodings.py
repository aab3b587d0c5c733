import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.files import decode_text
from tiltyard.intake.encodings import decode_source

SETTINGS = 'name = "{}"\nclock = "5+0.1"\n'
SOURCE = '# {}\nimport chess\n\ndef get_move(fen, time_left_ms):\n    return "e2e4"\n'
WESTERN = ["créé", "Müller", "é", "½-½", "€5", "“quoted” – yes", "São João", "Ñandú", "Hämäläinen", "a\xa0b"]
HEBREW = ["שלום", "מהלך", "לוח", "בחר את המהלך הטוב ביותר"]
RUSSIAN = ["Привет", "ход", "доска", "выбрать лучший ход", "оценка позиции"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_files_are_read_as_they_were_saved(encoding):
    for words in WESTERN + ([] if encoding == "cp1252" else HEBREW + RUSSIAN + ["象棋"]):
        text = SETTINGS.format(words)
        assert decode_text(text.replace("\n", "\r\n").encode(encoding)) == text


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(words):
    assert decode_source(SOURCE.format(words).encode()) == (SOURCE.format(words), None)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file_is_read(encoding):
    assert decode_text(("1. e4 e5 *\n" * 50_000 + "Müller\n").encode(encoding)).endswith("Müller\n")


@pytest.mark.parametrize(("page", "phrases"), [("cp1252", WESTERN), ("cp1255", HEBREW), ("cp1251", RUSSIAN)])
def test_source_keeps_its_alphabet(page, phrases):
    for words in phrases:
        assert decode_source(SOURCE.format(words).encode(page)) == (SOURCE.format(words), page)
