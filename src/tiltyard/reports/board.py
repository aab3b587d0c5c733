"""A drawing as HTML. No page allows inline styles, so cells are placed by classes, as in viewer.js."""

from functools import cache
from urllib.parse import quote

import chess
import chess.svg
from markupsafe import Markup

from tiltyard.games.picture import MOST_CELLS_A_SIDE
from tiltyard.reports.painter import Drawing, Node


def board(drawing: Drawing, title: str, *, flipped: bool = False) -> Markup:
    """A still picture of one position, or its view as text."""
    view, look = drawing["view"], drawing.get("look")
    if look is None:
        return Markup('<div class="board plain"><pre>{}</pre></div>').format(view)
    width, height = look["size"]
    sprites = {cell: (kind, _svg("-.5 -.5 1 1", nodes)) for cell, kind, nodes in look["sprites"]}
    parts = [_svg(f"0 0 {width} {height}", look["ground"])]
    parts += [_placed("last", Markup(), x, y) for y, x in drawing.get("marks", ())]
    for y, row in enumerate(drawing["grid"]):
        parts += [_placed(*sprites[cell], x, y) for x, cell in enumerate(row) if cell in sprites]
    classes = f"board cols{width} rows{height}{' flipped' * flipped}"
    return Markup('<div class="{}" role="img" aria-label="{} position {}">{}</div>').format(
        classes, title, view, Markup().join(parts)
    )


@cache
def piece_styles() -> str:
    """The classes that place things, and python-chess's piece images, which are Colin M.L. Burnett's."""
    rules = [
        f".x{at}{{--x:{at}}}.y{at}{{--y:{at}}}.cols{at + 1}{{--w:{at + 1}}}.rows{at + 1}{{--h:{at + 1}}}\n"
        for at in range(MOST_CELLS_A_SIDE)
    ]
    for letter in "KQRBNPkqrbnp":
        image = quote(chess.svg.piece(chess.Piece.from_symbol(letter)), safe=" =:/,;")
        kind = f"{'w' if letter.isupper() else 'b'}{letter.upper()}"
        rules.append(f'.{kind} {{ background-image: url("data:image/svg+xml,{image}"); }}\n')
    return "".join(rules)


def _placed(kind: str, shapes: Markup, x: int, y: int) -> Markup:
    return Markup('<i class="{} x{} y{}">{}</i>').format(kind, x, y, shapes)


def _svg(box: str, nodes: list[Node]) -> Markup:
    return _markup("svg", {"viewBox": box}, nodes) if nodes else Markup()


def _markup(tag: str, attributes: dict[str, object], content: str | list[Node] = "") -> Markup:
    written = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    inside = content if isinstance(content, str) else Markup().join(_markup(*node) for node in content)
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, inside)
