import bz2
import gzip
import lzma
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbench.games import BREAKTHROUGH, CHESS, records
from tiltyard.faults import InputError
from tiltyard.games import get_game
from tiltyard.games.books import balanced_book, parse_book, read_book
from tiltyard.records.pgn.writing import to_pgn
from tiltyard.reports.review.findings import positions_of

E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
D4 = "rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq -"
BOTH = [f"{E4} 0 1", f"{D4} 0 1"]


@pytest.mark.parametrize(
    ("rest", "counters"),
    [
        ("", "0 1"),
        (";", "0 1"),
        (" hmvc 2; fmvn 4;", "2 4"),
        (" fmvn 4; hmvc 2", "2 4"),
        (" 3 9", "3 9"),
        (' 3 9 id "x";', "3 9"),
        (' bm e5; id "hmvc 7; fmvn 7";', "0 1"),
    ],
)
def test_a_line_keeps_its_counters(rest, counters):
    assert parse_book(E4 + rest, CHESS, "book") == [f"{E4} {counters}"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [f"\n# Two.\n{E4}\n\n  {D4} \n\n", '\n[Event "é"]\n\n1. e4 *\n\n1.d4 *'])
def test_a_book_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "book.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_book(tmp_path / "book.txt", CHESS) == BOTH


def test_lines_of_moves_without_tags_or_results_are_separate_openings():
    assert parse_book("1. e4\n1. d4\n", CHESS, "book") == BOTH


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{E4}\n\nnonsense", "line 3: Not a chess FEN"),
        (f"{E4}\n8/8/8/8/8/8/8/8 w - -", "line 2: .* impossible"),
        (f"{E4} hmvc x;", "line 1: Not a chess FEN"),
        ("1. e4 *\n\n1. e4 e5\n2. Ke3 *", "line 4: ply 3, 'Ke3', is not a legal move"),
        ("1. e4 oops 2. d4 *", "line 1: ply 2, 'oops'"),
        ("1. e4 -- 2. d4 *", "line 1: cannot play ply 2, '--'"),
        ("1. e4 (1. d4 e5 *\n", "line 1: cannot play ply 2, '\\('"),
        ("1. e4 e5 2. Nf9\n", "line 1: cannot play ply 3, 'Nf9'"),
        ("nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w KQkq - 0 1", "This is a Chess960 position"),
        ("nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w GBgb -", "This is a Chess960 position"),
        ('[Variant "Atomic"]\n\n1. e4 *', "the variant 'atomic'"),
        ('[Variant "Breakthrough"]\n\n1. a2-a3 *', "for Breakthrough, not Chess"),
        ("<!DOCTYPE html>", "a web page"),
        ("\n# Nothing.\n", "holds no opening"),
    ],
)
def test_a_broken_book_names_its_line(text, message):
    with pytest.raises(InputError, match=f"book.*{message}"):
        parse_book(text, CHESS, "book")


@pytest.mark.parametrize("game", [CHESS, BREAKTHROUGH])
def test_a_longer_match_begins_with_the_same_shuffled_openings(game):
    few, more = (read_book(balanced_book(game), game, at_most=size, seed=1) for size in (5, 20))
    assert few == more[:5] != read_book(balanced_book(game), game, at_most=5)


@given(records())
def test_a_game_is_an_opening_that_ends_at_its_last_position(record):
    game, last = get_game(record.game), positions_of(record)[-1]
    assert parse_book(to_pgn(record), game, "book") == parse_book(last, game, "book") == [last]


@given(
    st.lists(
        st.sampled_from([*E4.split(), " ", "\n", ";", '"', "hmvc", "1.", "e4", "[", "{", "-1"])
        | st.text(max_size=3)
    )
)
def test_any_text_gives_playable_openings_or_a_refusal(parts):
    for game in (CHESS, BREAKTHROUGH):
        with suppress(InputError):
            assert all(game.start(fen).fen() == fen for fen in parse_book("".join(parts), game, "book"))


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (struct.pack(">QHHI", 0x463B96181691FC9C, 796, 1, 0), "This is a Polyglot book.* FEN or EPD"),
        (gzip.compress(E4.encode()), "a gzip archive. Unpack it"),
        (bz2.compress(E4.encode()), "a bzip2 archive"),
        (lzma.compress(E4.encode()), "an xz archive"),
        (b"PK\3\4" + bytes(26), "a zip archive"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=["polyglot", "gzip", "bzip2", "xz", "zip", "other"],
)
def test_a_wrong_file_is_named_and_not_shown(tmp_path, raw, message):
    (tmp_path / "book.epd").write_bytes(raw)
    with pytest.raises(InputError, match=message) as refusal:
        read_book(tmp_path / "book.epd", CHESS)
    assert str(refusal.value).isprintable() and "\\x" not in str(refusal.value)


def test_a_book_may_be_tags_alone():
    assert parse_book(f'[Event "a"]\n[FEN "{E4}"]\n[Event "b"]\n[FEN "{D4}"]\n', CHESS, "book") == BOTH
    assert parse_book(f'[FEN "{E4}"]\n\n[FEN "{D4}"]\n', CHESS, "book") == BOTH


@pytest.mark.parametrize(
    "row", ["{},Open", '"{}","Open, early"', "{};Open", '"{}";"Open"', "{}\tOpen", "{},,"]
)
def test_a_book_may_be_the_first_column_of_a_spreadsheet(row):
    assert parse_book("\n".join([*map(row.format, ["FEN", *BOTH]), ",,"]), CHESS, "book") == BOTH
