"""Generates the balanced opening books in src/tiltyard/games/openings. Needs Stockfish; takes minutes."""

import os
import random
import shutil
from pathlib import Path

import chess
import chess.engine

from tiltyard.games import Colour, DrawRules, get_game

BOOKS = Path(__file__).parents[1] / "src" / "tiltyard" / "games" / "openings"
SIZE = 200
SEED = 1

CHESS_PLIES = 8
# Each move is one of Stockfish's best, and the final position is near level at a greater depth.
CANDIDATES, WORSE_BY_CP, LEVEL_CP = 5, 30, 35


def chess_opening(engine: chess.engine.SimpleEngine, chance: random.Random) -> str | None:
    board = chess.Board()
    for _ in range(CHESS_PLIES):
        lines = engine.analyse(board, chess.engine.Limit(depth=8), multipv=CANDIDATES)
        scores = [line["score"].relative.score(mate_score=10_000) for line in lines]
        good = [line for line, score in zip(lines, scores, strict=True) if max(scores) - score <= WORSE_BY_CP]
        board.push(chance.choice(good)["pv"][0])
    score = engine.analyse(board, chess.engine.Limit(depth=14))["score"].white().score(mate_score=10_000)
    return board.fen() if abs(score) <= LEVEL_CP and not board.is_check() else None


def breakthrough_opening(chance: random.Random) -> str | None:
    """Three quiet moves each, Black's mirroring White's, so that only the move separates the sides."""
    position = get_game("breakthrough").start()
    for _ in range(3):
        move = chance.choice([move for move in position.legal_moves() if move[3] in "23"])
        position.push(move)
        position.push(f"{move[0]}{9 - int(move[1])}{move[2]}{9 - int(move[3])}")
    assert position.turn is Colour.WHITE and position.ending(DrawRules()) is None
    return position.fen()


def write_book(name: str, make_opening) -> None:
    openings: dict[str, str] = {}
    while len(openings) < SIZE:
        if fen := make_opening():
            openings.setdefault(fen.split()[0], fen)
    (BOOKS / f"{name}.epd").write_text("".join(f"{fen}\n" for fen in openings.values()))


def main() -> None:
    chance = random.Random(SEED)
    write_book("breakthrough", lambda: breakthrough_opening(chance))
    stockfish = shutil.which("stockfish", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if stockfish is None:
        raise SystemExit("Stockfish is missing. Install it from your system's packages.")
    with chess.engine.SimpleEngine.popen_uci(stockfish) as engine:
        write_book("chess", lambda: chess_opening(engine, chance))


if __name__ == "__main__":
    main()
