import itertools

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tiltyard.faults import InputError
from tiltyard.games import Colour, DrawRules, Result, Termination, get_game

CHESS = get_game("chess")
USUAL = DrawRules()
LATE = DrawRules(repetitions=5, quiet_plies=150)
SHUFFLE = ["g1f3", "g8f6", "f3g1", "f6g8"]
CASTLING = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


def after(moves, fen=None):
    position = CHESS.start(fen)
    for move in moves:
        assert position.is_legal(move)
        position.push(move)
    return position


def assert_same_moves(position, board):
    """Agents see their order."""
    assert position.fen() == board.fen()
    assert [
        (move, position.notation(move), position.is_capture(move)) for move in position.legal_moves()
    ] == [(move.uci(), board.san(move), board.is_capture(move)) for move in board.legal_moves]
    assert [not position.can_win(colour) for colour in Colour] == [
        board.has_insufficient_material(colour) for colour in (chess.WHITE, chess.BLACK)
    ]


def perft(fen, depth):
    moves = CHESS.start(fen).legal_moves()
    return len(moves) if depth == 1 else sum(perft(after([move], fen).fen(), depth - 1) for move in moves)


@pytest.mark.parametrize(("fen", "depth", "count"), [(CHESS.start_fen, 3, 8902), (KIWIPETE, 2, 2039)])
def test_move_counts_are_the_published_ones(fen, depth, count):
    assert perft(fen, depth) == count


def test_the_draw_comes_at_the_third_occurrence_and_not_a_ply_before():
    assert after((SHUFFLE * 2)[:-1]).ending(USUAL) is None
    assert after(SHUFFLE * 2).ending(USUAL).termination is Termination.THREEFOLD_REPETITION


def test_the_later_draws_come_at_five_occurrences_and_150_plies():
    assert after((SHUFFLE * 4)[:-1]).ending(LATE) is None
    assert after(SHUFFLE * 4).ending(LATE).termination is Termination.FIVEFOLD_REPETITION
    quiet = "7k/8/6K1/8/8/8/8/R7 w - - 149 90"
    assert after([], quiet).ending(LATE) is None
    assert after(["a1a2"], quiet).ending(LATE).termination is Termination.SEVENTYFIVE_MOVES


def test_a_position_with_other_castling_rights_is_another_position():
    there_and_back = ["a1b1", "a8b8", "b1a1", "b8a8"]
    assert after(there_and_back * 2, CASTLING).ending(USUAL) is None


def test_mate_on_the_hundredth_quiet_ply_is_mate():
    fen = "7k/8/6K1/8/8/8/8/R7 w - - 99 80"
    mate = after(["a1a8"], fen).ending(USUAL)
    assert (mate.termination, mate.result) == (Termination.CHECKMATE, Result.WHITE_WINS)
    assert after(["a1a2"], fen).ending(USUAL).termination is Termination.FIFTY_MOVES


@pytest.mark.parametrize(
    ("fen", "termination"),
    [
        ("8/8/4k3/8/8/3B4/2B1K3/8 w - - 0 1", Termination.INSUFFICIENT_MATERIAL),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", Termination.STALEMATE),
    ],
)
def test_some_positions_are_drawn_at_once(fen, termination):
    ending = CHESS.start(fen).ending(USUAL)
    assert (ending.termination, ending.result) == (termination, Result.DRAW)


def test_a_bare_king_cannot_win_and_material_is_counted():
    position = CHESS.start("8/8/3rk3/8/8/2K5/8/8 b - - 0 1")
    assert (position.can_win(Colour.WHITE), position.can_win(Colour.BLACK)) == (False, True)
    assert position.material_lead() == -5
    assert CHESS.start("4k3/8/8/8/8/8/P7/RNBQK3 w - - 0 1").material_lead() == 21


@pytest.mark.parametrize("move", ["e1h1", "e1a1", "0000", "E1G1", "O-O", "Kf1", "e1g1 ", "e1g1q", "", "Q@e4"])
def test_only_exact_uci_is_a_move(move):
    position = CHESS.start(CASTLING)
    assert position.is_legal("e1g1")
    assert not position.is_legal(move)


def test_a_promotion_names_its_piece():
    position = CHESS.start("8/4P3/8/8/8/8/k7/4K3 w - - 0 1")
    assert [position.is_legal(f"e7e8{piece}") for piece in ("q", "", "Q", "k")] == [True, False, False, False]


@pytest.mark.parametrize(
    "fen", ["8/8/8/8/8/8/8/8 w - - 0 1", "4k3/4R3/8/8/8/8/8/4K3 w - - 0 1", "P3k3/8/8/8/8/8/8/4K3 w - - 0 1"]
)
def test_an_impossible_position_is_refused(fen):
    with pytest.raises(InputError, match="impossible"):
        CHESS.start(fen)


@settings(max_examples=25)
@given(
    st.sampled_from([CHESS.start_fen, KIWIPETE, "7k/8/8/8/8/8/8/KR6 w - - 60 70"]),
    st.randoms(note_method_calls=False, use_true_random=True),
)
def test_games_agree_with_python_chess(fen, random):
    position, board = CHESS.start(fen), chess.Board(fen)
    for _ in range(60):
        is_over = board.is_game_over() or board.is_repetition(3) or board.halfmove_clock >= 100
        assert (position.ending(USUAL) is not None) == is_over
        if is_over:
            break
        moves = position.legal_moves()
        assert_same_moves(position, board)
        # Taking moves back makes repetitions common.
        back = board.move_stack[-2].uci() if len(board.move_stack) > 1 else ""
        move = random.choice([*moves, *[back[2:] + back[:2]] * 20 * (back[2:] + back[:2] in moves)])
        position.push(move)
        board.push_uci(move)


@settings(max_examples=300)
@given(st.randoms(note_method_calls=False, use_true_random=True))
def test_pins_checks_and_stalemates_are_judged_as_python_chess_does(random):
    board = chess.Board.empty()
    while not board.is_valid():
        symbols = "Kk" + "".join(random.choices("QRBNPPqqrrbbnpp", k=random.randint(1, 12)))
        squares = random.sample(chess.SQUARES, len(symbols))
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, symbols), strict=True)))
    board = random.choice([board, board.mirror()])
    position = CHESS.start(board.fen())
    for _ in range(8):
        legal = list(board.legal_moves)
        assert_same_moves(position, board)
        assert [move for move in board.pseudo_legal_moves if position.is_legal(move.uci())] == [
            move for move in board.pseudo_legal_moves if move in legal
        ]
        assert (position.ending(LATE) is not None) == board.is_game_over()
        if not legal:
            break
        move = random.choice(legal)
        position.push(move.uci())
        board.push(move)


@pytest.mark.parametrize(
    "fen",
    [
        KIWIPETE,
        "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
        "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
        "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8",
        # A pawn that gives check can be taken in passing, from either side.
        "8/8/8/3k4/1p1p4/8/2P3K1/8 w - - 0 1",
        # Castling gives check, and three queens reach one square.
        "5k2/8/8/8/1p6/Q1Q5/8/Q3K2R w K - 0 1",
    ],
)
def test_after_each_move_of_a_tricky_position_just_the_right_strings_are_legal(fen):
    endings = [name + piece for name in chess.SQUARE_NAMES for piece in ("", "q")]
    for board in (chess.Board(fen), chess.Board(fen).mirror()):
        for move in list(board.legal_moves):
            position = after([move.uci()], board.fen())
            board.push(move)
            assert_same_moves(position, board)
            tried = (chess.square_name(origin) + end for origin in board.piece_map() for end in endings)
            listed = {each for each in position.legal_moves() if each[4:] in "q"}
            assert set(filter(position.is_legal, tried)) == listed
            board.pop()


def test_the_material_that_can_mate_is_as_python_chess_has_it():
    for symbols in itertools.product(".NBnbrqp", repeat=3):
        board = chess.Board("k7/8/8/8/8/8/8/7K w - - 0 1")
        for square, symbol in zip((chess.C4, chess.E4, chess.F4), symbols, strict=True):
            board.set_piece_at(square, None if symbol == "." else chess.Piece.from_symbol(symbol))
        if board.is_valid():
            position = CHESS.start(board.fen())
            assert_same_moves(position, board)
            assert (position.ending(USUAL) is not None) == board.is_game_over()


def test_en_passant_may_not_uncover_the_king():
    assert not after(["c7c5"], "7k/2p5/8/KP5r/8/8/8/8 b - - 0 1").is_legal("b5c6")
    assert not CHESS.start("b6k/8/8/2Pp4/8/8/8/7K w - d6 0 1").is_legal("c5d6")


@pytest.mark.parametrize("fen", ["k7/8/8/8/8/1r6/r5PK/5q2 w - - 0 1", "k7/8/8/8/8/8/r7/r5NK w - - 0 1"])
def test_a_pinned_piece_is_no_way_out_of_stalemate(fen):
    board = chess.Board(fen)
    assert any(board.is_pinned(chess.WHITE, move.from_square) for move in board.pseudo_legal_moves)
    assert CHESS.start(fen).ending(USUAL).termination is Termination.STALEMATE


@given(st.from_regex(r"[a-h][178][a-h][1-8][qk]?", fullmatch=True) | st.text(max_size=6))
def test_a_string_is_legal_only_if_it_is_listed(move):
    position = CHESS.start(KIWIPETE)
    assert position.is_legal(move) == (move in position.legal_moves())


@given(st.integers(0, len(KIWIPETE)), st.integers(0, 3), st.text("kKqQpP18/ -wb~[²", max_size=3) | st.text())
def test_a_damaged_fen_parses_or_is_refused(at, cut, text):
    try:
        position = CHESS.start(KIWIPETE[:at] + text + KIWIPETE[at + cut :])
    except InputError:
        return
    assert CHESS.start(position.fen()).fen() == position.fen()
