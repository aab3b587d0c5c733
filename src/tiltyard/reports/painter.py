"""The one painter: from any game's picture to a drawing, which board.py and viewer.js only put in place.

A drawing is JSON. Its shapes are SVG nodes, each `[tag, attributes, text or nodes]`, in units of one cell.
"""

from collections.abc import Iterator
from typing import Any

from tiltyard.games import Game
from tiltyard.games.picture import COLOURS, Picture, Piece, Scene

Drawing = dict[str, Any]
Node = list[Any]

FIGURES = {"king": "K", "queen": "Q", "rook": "R", "bishop": "B", "knight": "N", "pawn": "P"}
_EMPTY = ("", " ", ".")
_EDGE = {"stroke": "#0006", "stroke-width": 0.025}
_LABEL_SIZE = 0.16


def scene_of(game: Game, fen: str, last_move: str = "") -> Scene:
    """A position of Chess or Breakthrough, as a plug-in's record would hold it."""
    assert game.draw is not None
    return Scene.model_construct(view=fen, picture=game.draw(fen, last_move))


def paint(scene: Scene, *, labels: bool = True) -> Drawing:
    """`look` is what seldom changes between moves. Without a picture there is only the view."""
    picture = scene.picture
    if picture is None:
        return {"view": scene.view}
    return _positioned(scene, picture) | {"look": _look(picture, labels)}


class Painter:
    """Paints one position after another, and leaves out a `look` that is the same as the last."""

    def __init__(self) -> None:
        self._last: object = None

    def paint(self, scene: Scene) -> Drawing:
        picture = scene.picture
        if picture is None:
            self._last = None
            return paint(scene)
        size = (picture.width, len(picture.grid))
        basis = (size, picture.board, picture.lines, picture.columns, picture.rows, pieces_of(picture))
        is_same, self._last = basis == self._last, basis
        return _positioned(scene, picture) if is_same else paint(scene)


def pieces_of(picture: Picture) -> dict[str, Piece]:
    """For every cell that is not empty."""
    unknown = {cell for row in picture.grid for cell in row}.difference(picture.pieces, _EMPTY)
    ink = ink_on(ground_at(picture, 0, 0))
    return picture.pieces | {cell: Piece(shape="text", colour=ink, text=cell) for cell in sorted(unknown)}


def ground_at(picture: Picture, row: int, column: int) -> str:
    board = picture.board
    return hex_of(board if isinstance(board, str) else board[(row + column) % 2])


def hex_of(colour: str) -> str:
    return COLOURS.get(colour, colour)


def ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(hex_of(colour)[1:])
    return COLOURS["black" if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "white"]


def _positioned(scene: Scene, picture: Picture) -> Drawing:
    drawing = {
        "view": scene.view,
        "grid": picture.grid,
        "marks": [list(mark) for mark in picture.marks],
        "caption": picture.caption,
    }
    return {key: value for key, value in drawing.items() if value or key == "view"}


def _look(picture: Picture, labels: bool) -> dict[str, Any]:
    ground = list(_ground(picture))
    if labels and (picture.columns or picture.rows):
        ground += [_labels(picture, flipped=False), _labels(picture, flipped=True)]
    return {
        "size": [picture.width, len(picture.grid)],
        "ground": ground,
        "sprites": [[cell, *_sprite(piece)] for cell, piece in pieces_of(picture).items()],
    }


def _ground(picture: Picture) -> Iterator[Node]:
    width, height = picture.width, len(picture.grid)
    whole = {"width": width, "height": height}
    yield ["rect", whole | {"fill": ground_at(picture, 0, 0)}]
    if not isinstance(picture.board, str):
        dashes = "".join(f"M{1 - row % 2} {row + 0.5}H{width}" for row in range(height))
        pen = {"stroke": ground_at(picture, 0, 1), "stroke-dasharray": 1, "shape-rendering": "crispEdges"}
        yield ["path", pen | {"d": dashes}]
    elif picture.lines:
        lines = [f"M{x} 0V{height}" for x in range(1, width)] + [f"M0 {y}H{width}" for y in range(1, height)]
        yield ["path", _EDGE | {"d": "".join(lines)}]
    yield ["rect", whole | {"class": "shade"}]


def _labels(picture: Picture, *, flipped: bool) -> Node:
    """In the corners of the cells along the left and the bottom."""
    width, height = picture.width, len(picture.grid)
    size = round(min(_LABEL_SIZE * max(width, height) / 8, 0.4), 2)
    texts = []
    for at, text in enumerate(picture.rows[:height]):
        row = height - 1 - at if flipped else at
        place = {"x": 0.04, "y": round(row + size + 0.02, 2)}
        texts.append(["text", place | {"fill": _label_ink(picture, row, 0)}, text])
    for at, text in enumerate(picture.columns[:width]):
        column = width - 1 - at if flipped else at
        place = {"x": column + 0.96, "y": height - 0.05}
        ink = _label_ink(picture, height - 1, column)
        texts.append(["text", place | {"fill": ink, "text-anchor": "end"}, text])
    return ["g", {"class": "upturned" if flipped else "upright", "font-size": size}, texts]


def _label_ink(picture: Picture, row: int, column: int) -> str:
    ground = ground_at(picture, row, column)
    if isinstance(picture.board, str):
        return ink_on(ground)
    is_lighter = sum(bytes.fromhex(ground[1:])) > sum(bytes.fromhex(ground_at(picture, row, column + 1)[1:]))
    return ink_on(ground) + "b0" if is_lighter else COLOURS["white"]


def _sprite(piece: Piece) -> tuple[str, list[Node]]:
    """Its class and its shapes. A chess piece's image comes with its class."""
    colour = hex_of(piece.colour)
    kind, shapes = "piece", _shapes(piece.shape, colour)
    if piece.shape in FIGURES:
        kind = ("w" if ink_on(colour) == COLOURS["black"] else "b") + FIGURES[piece.shape]
        if piece.colour not in ("white", "black"):
            shapes = [["rect", {"x": -0.36, "y": 0.38, "width": 0.72, "height": 0.1, "fill": colour}]]
    if piece.text:
        is_filled = piece.shape in ("disc", "square", "card")
        room = 1.4 if piece.shape == "text" else 1.0
        size = round(min(0.5, room / len(piece.text)), 2)
        pen = {"class": "face", "font-size": size, "fill": ink_on(colour) if is_filled else colour}
        shapes.append(["text", pen, piece.text])
    return kind, shapes


def _shapes(shape: str, colour: str) -> list[Node]:
    filled = _EDGE | {"fill": colour}
    stroked = {"fill": "none", "stroke": colour, "stroke-width": 0.12, "stroke-linecap": "round"}
    shapes: dict[str, Node] = {
        "disc": ["circle", filled | {"r": 0.41}],
        "dot": ["circle", filled | {"r": 0.14}],
        "ring": ["circle", stroked | {"r": 0.32}],
        "square": ["rect", filled | {"x": -0.45, "y": -0.45, "width": 0.9, "height": 0.9, "rx": 0.05}],
        "card": ["rect", filled | {"x": -0.33, "y": -0.45, "width": 0.66, "height": 0.9, "rx": 0.08}],
        "cross": ["path", stroked | {"d": "M-.28-.28L.28.28M-.28.28L.28-.28"}],
        # A line reaches into the next cells, to join what stands in them.
        "hline": ["path", stroked | {"d": "M-.8 0H.8"}],
        "vline": ["path", stroked | {"d": "M0-.8V.8"}],
    }
    return [shapes[shape]] if shape in shapes else []
