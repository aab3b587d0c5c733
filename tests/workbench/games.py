"""Games and records to test with."""

import random

from hypothesis import strategies as st

from tiltyard.games import GAMES, DrawRules, get_game
from tiltyard.games.movetext import split_games
from tiltyard.games.written_moves import play_through
from tiltyard.records.game import GameRecord, MoveRecord

CHESS = get_game("chess")
BREAKTHROUGH = get_game("breakthrough")


def record_of(movetext="", *, fen=None, **fields):
    written = next(split_games(f'[FEN "{fen or CHESS.start_fen}"] {movetext}'))
    played = play_through(written, CHESS)
    start_fen, moves = played.start_fen, played.moves
    usual = {"game": "chess", "white": "a", "black": "b", "start_fen": start_fen, "result": "1-0"}
    usual |= {"termination": "checkmate", "reason": "Over.", "moves": [{"uci": move} for move in moves]}
    return GameRecord.model_validate(usual | fields)


@st.composite
def records(draw):
    """A random game of either kind, from a position some way in, with any text for names."""
    game = GAMES[draw(st.sampled_from(sorted(GAMES)))]
    chance = random.Random(draw(st.integers(0, 10**6)))
    position = game.start()

    def play(plies):
        while plies and not position.ending(DrawRules()):
            position.push(move := chance.choice(position.legal_moves()))
            plies -= 1
            yield move

    list(play(draw(st.integers(0, 3))))
    start_fen = position.fen()
    moves = [
        MoveRecord(
            uci=move,
            ms=chance.randrange(10**5),
            clock_ms=chance.randrange(10**7),
            substituted=chance.random() < 0.1,
        )
        for move in play(draw(st.integers(0, 80)))
    ]
    text = st.text(max_size=40) | st.text('"\\[]{}%;\n\r 1-0e4', max_size=100)
    return GameRecord(
        game=game.name, white=draw(text), black=draw(text), start_fen=start_fen, moves=moves,
        reason=draw(text), result=draw(st.sampled_from(["1-0", "0-1", "1/2-1/2", "*"])),
        termination="resignation",
    )  # fmt: skip
