"""Which submissions share source, whatever its names, comments, layout and order.

A file becomes tokens, in which every name is alike. Each run of RUN tokens is a fingerprint, and two
submissions are as similar as the share of the smaller one's fingerprints that the other has too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# A submission's text, by the file's name.
Files = Mapping[str, str]
Prints = NDArray[np.uint64]

RUN = 16
MOST_PRINTS = 20_000
# Fewer shared fingerprints than this are chance, and a submission is taken to have at least _SMALLEST.
_FEWEST, _SMALLEST = 10, 60
# What more than this many submissions have, and more than a third of all, is taken to have been handed out.
_LARGEST_RING = 10
_PLACES_TRIED = 20

# Each branch goes on to its end or the text's, so no input makes it backtrack.
_QUOTED = r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?"""
_REST = r"(?P<name>[^\W\d]\w*)|(?P<other>\d\w*|\S)"
_PYTHON = re.compile(
    rf"""(?P<comment>#[^\n]*|(?P<quotes>\"{{3}}|'{{3}}).*?(?:(?P=quotes)|\Z))|(?P<text>{_QUOTED})|{_REST}""",
    re.S,
)
_BRACES = re.compile(rf"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|(?P<text>{_QUOTED}|`[^`]*`?)|{_REST}", re.S)
_KEYWORDS = frozenset(
    [
        "and",
        "as",
        "break",
        "case",
        "catch",
        "class",
        "const",
        "continue",
        "def",
        "do",
        "elif",
        "else",
        "enum",
        "except",
        "false",
        "False",
        "fn",
        "for",
        "func",
        "function",
        "if",
        "impl",
        "import",
        "in",
        "is",
        "lambda",
        "let",
        "loop",
        "match",
        "mut",
        "new",
        "nil",
        "None",
        "not",
        "null",
        "or",
        "range",
        "return",
        "static",
        "struct",
        "switch",
        "true",
        "True",
        "try",
        "var",
        "void",
        "while",
        "with",
        "yield",
    ]
)
_WEIGHTS = np.random.default_rng(0).integers(0, 2**63, RUN, dtype=np.uint64) | np.uint64(1)


@dataclass(frozen=True)
class Pair:
    # Their places among the submissions.
    first: int
    second: int
    share: float


@dataclass(frozen=True)
class Extract:
    file: str
    # From 1.
    first_line: int
    text: str


@dataclass(frozen=True)
class Passage:
    tokens: int
    first: Extract
    second: Extract


def fingerprints(files: Files) -> Prints:
    runs = [_runs(_tokens(name, text)[0]) for name, text in files.items()]
    return np.unique(np.concatenate([np.empty(0, np.uint64), *runs]))


def rank_pairs(submissions: Iterable[Files], handed_out: Prints, most: int) -> list[Pair]:
    """The most similar first. A very long submission is sampled, by its lowest fingerprints."""
    own = [
        np.setdiff1d(fingerprints(files), handed_out, assume_unique=True)[:MOST_PRINTS]
        for files in submissions
    ]
    if len(own) < 2:
        return []
    _, columns, counts = np.unique(np.concatenate(own), return_inverse=True, return_counts=True)
    rows = np.repeat(np.arange(len(own)), list(map(len, own)))
    is_rare = counts[columns] <= max(_LARGEST_RING, len(own) // 3)
    sizes = np.bincount(rows[is_rare], minlength=len(own))
    kept = is_rare & (counts[columns] > 1)
    has = sparse.csr_array(
        (np.ones(kept.sum(), np.int32), (rows[kept], columns[kept])), (len(own), len(counts))
    )
    shared = sparse.triu(has @ has.T, 1, format="coo")
    shares = shared.data / np.maximum(np.minimum(sizes[shared.row], sizes[shared.col]), _SMALLEST)
    shares[shared.data < _FEWEST] = 0
    best = np.lexsort((shared.col, shared.row, -shared.data, -shares))[:most]
    return [Pair(int(shared.row[at]), int(shared.col[at]), float(shares[at])) for at in best if shares[at]]


def shared_passages(first: Files, second: Files, handed_out: Prints) -> list[Passage]:
    """The longest first. None is part of what was handed out."""
    ignored = set(handed_out.tolist())
    theirs = {name: _Scanned(name, text) for name, text in second.items()}
    places: dict[int, list[tuple[_Scanned, int]]] = defaultdict(list)
    for other in theirs.values():
        for at, run in enumerate(other.runs):
            if run not in ignored and len(places[run]) < _PLACES_TRIED:
                places[run].append((other, at))
    passages = []
    for own in (_Scanned(name, text) for name, text in first.items()):
        at = 0
        while at < len(own.runs):
            found = [
                (_length(own.runs, at, other.runs, start, ignored), start, other)
                for other, start in places.get(own.runs[at], ())
            ]
            length, start, other = max(found, key=lambda each: each[0], default=(0, 0, own))
            if length:
                passages.append(
                    Passage(length + RUN - 1, own.extract(at, length), other.extract(start, length))
                )
            at += length + RUN - 1 if length else 1
    return sorted(passages, key=lambda passage: -passage.tokens)


class _Scanned:
    def __init__(self, name: str, text: str) -> None:
        codes, self._offsets = _tokens(name, text)
        self._name, self._lines = name, text.split("\n")
        self._line_ends = np.cumsum([len(line) + 1 for line in self._lines])
        self.runs: list[int] = _runs(codes).tolist()

    def extract(self, start: int, length: int) -> Extract:
        ends = (self._offsets[start], self._offsets[start + length + RUN - 2])
        first, last = map(int, np.searchsorted(self._line_ends, ends, side="right"))
        return Extract(self._name, first + 1, "\n".join(self._lines[first : last + 1]))


def _length(own: Sequence[int], at: int, other: Sequence[int], start: int, ignored: set[int]) -> int:
    most, length = min(len(own) - at, len(other) - start), 0
    while length < most and own[at + length] == other[start + length] and own[at + length] not in ignored:
        length += 1
    return length


def _tokens(name: str, text: str) -> tuple[list[int], list[int]]:
    """A code for each, and where it begins."""
    codes, offsets = [], []
    for found in (_PYTHON if name.endswith(".py") else _BRACES).finditer(text):
        kind, word = found.lastgroup, found[0]
        if kind != "comment":
            codes.append(crc32((word if kind == "other" or word in _KEYWORDS else f"<{kind}>").encode()))
            offsets.append(found.start())
    return codes, offsets


def _runs(codes: list[int]) -> Prints:
    if len(codes) < RUN:
        return np.empty(0, np.uint64)
    runs: Prints = np.lib.stride_tricks.sliding_window_view(np.array(codes, np.uint64), RUN) @ _WEIGHTS
    return runs
