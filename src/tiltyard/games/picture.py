"""A position as plain data, so that it can be shown without its game. docs/games.md describes a picture."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

MOST_CELLS_A_SIDE = 64
COLOURS = {
    "white": "#fafafa", "black": "#1c1c1c", "grey": "#8c8c8c", "gray": "#8c8c8c", "red": "#d63a2f",
    "orange": "#e8892b", "yellow": "#f2cb3c", "green": "#2f8a4f", "teal": "#25928f", "blue": "#2f62c4",
    "purple": "#7e4bb5", "pink": "#e583ae", "brown": "#8a5a33", "wood": "#e3bf83",
}  # fmt: skip
Shape = Literal[
    "disc", "ring", "dot", "square", "cross", "hline", "vline", "card", "text",
    "king", "queen", "rook", "bishop", "knight", "pawn",
]  # fmt: skip
Paint = Annotated[str, StringConstraints(pattern=rf"^(#[0-9a-fA-F]{{6}}|{'|'.join(COLOURS)})$")]
Label = Annotated[str, StringConstraints(max_length=12)]


class Piece(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", coerce_numbers_to_str=True)

    shape: Shape = "disc"
    colour: Paint = "black"
    text: Label = ""


class Picture(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # Top row first. A row is a string with a character for each cell, or a list of cells.
    grid: list[str | list[Label]] = Field(min_length=1, max_length=MOST_CELLS_A_SIDE)
    # How cells are drawn. Of the others, "", " " and "." are empty, and the rest are shown as text.
    pieces: dict[Label, Piece] = Field(default={}, max_length=200)
    # One colour, or two for a chequered board, the top left cell's first.
    board: Paint | tuple[Paint, Paint] = "wood"
    # Whether a board of one colour has lines between its cells.
    lines: bool = True
    columns: list[Label] = Field(default=[], max_length=MOST_CELLS_A_SIDE)
    rows: list[Label] = Field(default=[], max_length=MOST_CELLS_A_SIDE)
    # The row and column of each cell to pick out, such as the last move's.
    marks: list[tuple[int, int]] = Field(default=[], max_length=MOST_CELLS_A_SIDE**2)
    caption: str = Field(default="", max_length=500)

    @field_validator("grid", mode="before")
    @classmethod
    def _read_none_as_empty(cls, rows: Any) -> Any:
        if not isinstance(rows, list | tuple):
            return rows
        return [["" if c is None else c for c in r] if isinstance(r, list | tuple) else r for r in rows]

    @model_validator(mode="after")
    def _fit_the_grid(self) -> "Picture":
        if not 0 < self.width <= MOST_CELLS_A_SIDE:
            raise ValueError(f"the grid must have from 1 to {MOST_CELLS_A_SIDE} columns")
        if not all(0 <= row < len(self.grid) and 0 <= column < self.width for row, column in self.marks):
            raise ValueError("a mark is outside the grid; give [row, column], from 0 at the top left")
        return self

    @property
    def width(self) -> int:
        """A shorter row ends in empty cells."""
        return max(map(len, self.grid))


class Scene(BaseModel):
    """What one seat, or a spectator, sees."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="ignore")

    view: str
    picture: Picture | None = None


class Shown(BaseModel):
    """A position of a game that comes from a file."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="ignore")

    # None once the game is over.
    to_move: Literal[0, 1] | None = None
    spectator: Scene
    # Each seat's own, in a game with hidden information.
    seats: tuple[Scene, Scene] | None = None
