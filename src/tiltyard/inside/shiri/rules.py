"""All that the search asks of a game. The board's type picks the game when the caller is compiled."""

from collections.abc import Callable
from typing import Any, cast

from numba.extending import overload

from . import breakthrough, breakthrough_judgement, chess_judgement, chess_rules, chess_tactics, chess_vector
from .bits import Floats, Words
from .compiling import OPTIONS, Function, inlined
from .vectors import clear, normalise

Board = breakthrough.Board | chess_rules.Board

_MODULES = {
    breakthrough.Board: (breakthrough, breakthrough_judgement),
    chess_rules.Board: (chess_rules, chess_tactics, chess_judgement, chess_vector),
}


def _each_game(declaration: Function) -> Function:
    def choose(board: Any, *arguments: Any) -> Callable[..., Any]:
        name = declaration.__name__
        own = next(
            getattr(module, name) for module in _MODULES[board.instance_class] if hasattr(module, name)
        )

        def call(board: Any, *arguments: Any) -> Any:
            return own(board, *arguments)

        return call

    cast(Any, overload)(declaration, jit_options=OPTIONS | {"forceinline": True})(choose)
    return declaration


@_each_game
def list_moves(board: Board, moves: Words) -> int:
    """Writes the legal moves, and returns how many there are."""
    raise NotImplementedError


@_each_game
def play(board: Board, move: int) -> Board:
    """The board after a legal move, turned to face the other side."""
    raise NotImplementedError


@_each_game
def verdict(board: Board, moves: Words) -> int:
    """OPEN, LOST, DRAWN or WINS_NEXT. An open board with no move is a draw. `moves` is scratch space."""
    raise NotImplementedError


@_each_game
def key(board: Board) -> int:
    """Equal for positions that count as a repetition."""
    raise NotImplementedError


@_each_game
def reversible_plies(board: Board) -> int:
    """How far back the same position could have stood."""
    raise NotImplementedError


@_each_game
def is_pressed(board: Board) -> bool:
    """Whether the side to move loses unless it answers a threat now."""
    raise NotImplementedError


@_each_game
def forcing_move(board: Board, moves: Words) -> int:
    """The best answer if the mover is pressed, or else a capture that pays. NO_MOVE if there is none."""
    raise NotImplementedError


@_each_game
def endangered(board: Board) -> int:
    """The mover's pieces that the other side could take with profit."""
    raise NotImplementedError


@_each_game
def describe(board: Board, move: int, after: Board, endangered: int) -> int:
    """The kind of the piece and the traits of the move. It sorts moves, and does not say which are good."""
    raise NotImplementedError


@_each_game
def lead(board: Board) -> float:
    """How far the side to move is ahead, in pawns or pieces."""
    raise NotImplementedError


@_each_game
def add_pieces(board: Board, vector: Floats) -> None:
    """Adds (I + 0.5·C)·T, in the basis."""
    raise NotImplementedError


@inlined
def embed(board: Board, vector: Floats) -> None:
    clear(vector)
    add_pieces(board, vector)
    normalise(vector)
