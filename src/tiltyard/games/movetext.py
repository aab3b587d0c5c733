"""Splitting PGN into games, for any of our games.

python-chess's reader knows only chess, keeps no line numbers, and passes in silence over what is not a
move: a damaged game reads as a shorter one, and German's Sf3 as a pawn's move.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_NAME = r"\w[\w+\#=:-]*+"
_VALUE = r"""(?:\\.|"(?![ \t]*+\])|[^"\n]){0,4000}+"""
_TOKENS = re.compile(
    rf"""
      (?P<tag>\[[ \t]*+(?P<name>{_NAME})[ \t]*+"(?P<value>{_VALUE})"[ \t]*+\])
    | (?P<odd_tag>^[ \t\ufeff]*+\[[ \t]*+(?P<odd_name>(?!\d){_NAME})
        (?![ \t]*+"{_VALUE}"[ \t]*+\])(?P<odd_value>.*))
    """
    r"""
    | (?P<comment>\{[^{}]*+\}|\{(?:[^}\n]++|\n(?!\[Event[ ]))*+\})
    | (?P<blank>\n(?=[^\S\n]*+\n))
    | (?P<null>(?<![-+])--(?![-+])|Z0|0000|@@@@)
    | (?P<result>1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|1/2(?!\S)|\*)
    | (?P<move>
        (?: (?:[KQRBNPkqrn♔-♟](?:[-x:×][QRBNP](?=[a-h]))?)? [a-h]?[1-8]?[-–‑x:×]?[a-h]
            (?:[18](?:\([QRBN]\)|[=/]?[QRBNqrbn♔-♟](?![a-h]?[1-8]?x?[a-h][1-8]|[1-8]))?|[2-7])
          | 0[-–‑]0(?:[-–‑]0)? | [Oo][-–‑]?[Oo](?:[-–‑]?[Oo])?(?![a-z]) )
        (?P<suffix>[+\#]*+(?:[ ]?e\.?p\b\.?|(?:N|ch|mate)\b)?) )
    | (?P<ignored>^%.*|;.*|\$\d++|\[(?:%[^]\n]{0,200}|\#)\])
    | (?P<open>\() | (?P<close>\))
    | (?P<number>\d++[ ]?[.…]*+)
    | (?P<unclosed>\{(?:[^\n]++|\n(?!\[Event[ ]))*+)
    | (?P<word>\[[^]\n]{0,4000}+\]?|[^\s\ufeff\u200b!-?\[-`{-~…±∓∞⩱⩲†‡–—]++(?:[-']?[\w@])*+)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SQUARE = re.compile(r"[a-h][1-8]")
_COMMENT_LIMIT = 10_000


@dataclass
class WrittenMove:
    text: str
    line: int
    comment: str = ""


@dataclass
class WrittenGame:
    """A game's main line as it is written. Nothing has been checked against the rules yet."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[WrittenMove] = field(default_factory=list)
    result: str | None = None
    numbered: bool = False
    # What stands among the moves and is none, by the number of moves before it.
    strays: dict[int, WrittenMove] = field(default_factory=dict)

    @property
    def is_prose(self) -> bool:
        """A title or a remark between two games."""
        return not (self.tags or (self.moves and self.numbered) or any(map(_names_a_square, self.moves)))


def _names_a_square(move: WrittenMove) -> bool:
    return bool(_SQUARE.search(move.text))


def split_games(text: str) -> Iterator[WrittenGame]:
    return (game for game in _split(text) if not game.is_prose)


def _split(text: str) -> Iterator[WrittenGame]:
    game: WrittenGame | None = None
    line, counted, depth, opened, blanks = 1, 0, 0, 0, 0
    for token in _TOKENS.finditer(text):
        kind = token.lastgroup
        if kind in ("blank", "ignored"):
            blanks += kind == "blank"
            continue
        line += text.count("\n", counted, token.start())
        counted = token.start()
        if kind == "comment":
            if game and game.moves and not depth and len(game.moves[-1].comment) < _COMMENT_LIMIT:
                game.moves[-1].comment += token[0][1:-1] + " "
            continue
        if kind == "odd_tag" and game and game.moves and not blanks and '"' not in token[0]:
            kind = "word"
        is_tag = kind in ("tag", "odd_tag")
        if game and (
            _ends_at_tag(game, token, blanks) if is_tag else not depth and _ends(game, token, blanks)
        ):
            yield _closed(game, opened if depth else None)
            game, depth = None, 0
        game, blanks = game or WrittenGame(line), 0
        if is_tag:
            value = token["value"] or re.sub(
                r'^["“\']|["”\']?\s*\]?$', "", (token["odd_value"] or "").strip()[:4000]
            )
            game.tags[token["name"] or token["odd_name"]] = re.sub(r'\\(["\\])', r"\1", value)
            game.strays.clear()
        elif kind == "open":
            opened = opened if depth else line
            depth += 1
        elif depth or kind == "close":
            depth -= bool(depth and kind == "close")
        elif kind == "number":
            game.numbered |= not token[0].rstrip().isdecimal()
            game.result = None
        elif kind == "result":
            game.result = "1/2-1/2" if token[0].startswith(("½", "1/2")) else token[0].replace("–", "-")
        elif kind in ("move", "null") or (kind == "word" and token[0][0] != "[" and _SQUARE.search(token[0])):
            game.moves.append(WrittenMove(token[0].removesuffix(token["suffix"] or ""), line))
        else:
            game.strays.setdefault(len(game.moves), WrittenMove(token[0], line))
    if game:
        yield _closed(game, opened if depth else None)


def _ends_at_tag(game: WrittenGame, tag: re.Match[str], blanks: int) -> bool:
    """A game may be tags alone, as in a book of positions."""
    name = tag["name"] or tag["odd_name"]
    repeats = name in game.tags and (blanks > 0 or (name in ("Event", "FEN") and "FEN" in game.tags))
    return bool(game.moves or game.result or not game.tags or repeats or blanks > 1)


def _ends(game: WrittenGame, token: re.Match[str], blanks: int) -> bool:
    """A bare list of openings has no results: each just starts from move 1, or after a blank line."""
    is_number = token.lastgroup == "number"
    is_first = is_number and token[0].replace(" ", "") == "1."
    if game.result:
        return bool(blanks) or is_first or not (is_number and token[0].endswith(".") and game.tags)
    if is_first and game.moves:
        return bool(blanks) or (not game.tags and token.string[token.start() - 1] == "\n")
    return bool(blanks and not game.numbered and (game.moves or not game.tags))


def _closed(game: WrittenGame, open_variation_line: int | None) -> WrittenGame:
    """A bracket that is never closed has swallowed the rest of the game, which must not pass unseen."""
    if open_variation_line is not None:
        game.strays[len(game.moves)] = WrittenMove("(", open_variation_line)
    return game
