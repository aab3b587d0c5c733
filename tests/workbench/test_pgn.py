import io
import random

import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbench.games import record_of, records
from tiltyard.records.pgn.reading import parse_pgn
from tiltyard.records.pgn.writing import to_pgn
from tiltyard.reports.review.findings import positions_of

# Made-up games, laid out as each program exports them.
LICHESS = """[Event "Rated blitz game"]
[White "one"]
[Black "two"]
[Result "0-1"]
[Variant "Standard"]
[TimeControl "180+2"]
[Termination "Time forfeit"]

1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... e5 { [%eval 0.2] [%clk 0:03:00] } \
2. Qh5?! { (0.2 → -0.4) Inaccuracy. Nf3 was best. } \
{ [%eval -0.4] [%clk 0:02:55] } (2. Nf3 Nc6 (2... d6) 3. Bb5) \
2... Nc6 { [%clk 0:03:01] } { Black wins on time. } 0-1


"""
CHESS_COM = """[Event "Live Chess"]
[White "one"]
[Black "two"]
[Result "1-0"]
[TimeControl "600"]
[Termination "one won by resignation"]

1. e4 {[%clk 0:09:58.4][%timestamp 16]} 1... e5 {[%clk 0:09:57]} 2. Qh5 $6 {[%clk
0:09:50.1]} 2... Nc6 {[%clk 0:09:56.9]} 1-0
"""
CUTECHESS = """[Event "?"]
[White "one"]
[Black "two"]
[Result "0-1"]
[Termination "illegal move"]
[TimeControl "10+0.1"]

1. e4 {book} e5 {book} 2. Qh5 {+0.31/12 1.2s} Nc6
{-M5/3 0.050s, White makes an illegal move: e1e8} 0-1
"""
SHUFFLED = "nrbkqbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBKQBRN w KQkq - 0 1"


def parse(text):
    problems = []
    return list(parse_pgn(text, "games.pgn", problems.append)), problems


@pytest.mark.parametrize(
    ("text", "times", "clocks", "termination"),
    [
        (LICHESS, [0, 0, 7000, 1000], [180_000, 180_000, 175_000, 181_000], "flag"),
        (CHESS_COM, [1600, 3000, 8300, 100], [598_400, 597_000, 590_100, 596_900], "resignation"),
        (CUTECHESS, [0, 0, 1200, 50], [None, None, 8900, 10_050], "illegal_move"),
    ],
    ids=["lichess", "chess.com", "cutechess"],
)
def test_exports_are_read_whole(text, times, clocks, termination):
    (first, second), problems = parse(text + text)
    assert not problems
    assert first == second.model_copy(update={"number": 1})
    assert [move.uci for move in first.moves] == ["e2e4", "e7e5", "d1h5", "b8c6"]
    assert [move.ms for move in first.moves] == times
    assert [move.clock_ms for move in first.moves] == clocks
    assert first.termination == termination
    assert [failure.colour for failure in first.failures] == (
        [] if termination == "resignation" else ["white"]
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (("Qh5", "Qh6"), "line 17: game 2 (one vs two): ply 3, 'Qh6', is not a legal move"),
        (("Qh5", "Dh5"), "ply 3, 'Dh5', is not a legal move"),
        (("Qh5", "Qh9"), "ply 3, 'Qh9', is not a legal move"),
        (('TimeControl "600"', f'FEN "{SHUFFLED}"'), "This is a Chess960 position"),
        (('TimeControl "600"', 'Variant "Atomic"'), "game 2 (one vs two): the variant 'atomic'"),
        (('TimeControl "600"', 'FEN "8/8 w"'), "game 2 (one vs two): Not a chess FEN"),
    ],
)
def test_a_bad_game_is_named_and_the_others_go_on(damage, message):
    games, [problem] = parse(CHESS_COM + CHESS_COM.replace(*damage) + LICHESS)
    assert [game.number for game in games] == [1, 3]
    assert message in problem


def test_titles_between_games_are_not_games():
    games, problems = parse(f"Round 1 (Friday).\n\n{CHESS_COM}\nRound 2, in the hall\n{LICHESS}")
    assert ([game.number for game in games], problems) == ([1, 2], [])


def test_the_board_says_how_a_game_ended():
    [mate, repetition], _ = parse("1. f3 e5 2. g4 ♕h4# 0-1 1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 ½-½")
    assert (mate.termination, repetition.termination) == ("checkmate", "threefold_repetition")


def test_python_chess_reads_our_clocks():
    record = record_of(moves=[{"uci": "e2e4", "ms": 1234.4, "clock_ms": 3_725_050, "output": "secret"}])
    move = chess.pgn.read_game(io.StringIO(to_pgn(record))).next()
    assert (move.clock(), move.emt()) == (3725.05, 1.234)
    assert "secret" not in to_pgn(record)


@given(records())
def test_what_we_write_reads_back_whatever_the_names(record):
    text = to_pgn(record) * 2
    games, problems = parse(text)
    assert (len(games), problems) == (2, [])
    assert (games[1].moves, games[1].start_fen, games[1].result) == (
        record.moves,
        record.start_fen,
        record.result,
    )
    if record.game == "chess":
        theirs = chess.pgn.read_game(io.StringIO(text))
        assert not theirs.errors
        assert [move.uci() for move in theirs.mainline_moves()] == [move.uci for move in record.moves]
        assert theirs.headers["Result"] == record.result


@given(st.data())
def test_damaged_pgn_gives_legal_games_or_problems(data):
    text = LICHESS + CHESS_COM + CUTECHESS
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start]
        + data.draw(st.text(max_size=5) | st.text('{}()[]"%;*\n:9'))
        + text[start + data.draw(st.integers(0, 30)) :]
    )
    games, problems = parse(damaged)
    assert games or problems
    assert all(len(positions_of(game)) == len(game.moves) + 1 for game in games)


def game_with(movetext, **tags):
    [game], problems = parse("".join(f'[{name} "{text}"]\n' for name, text in tags.items()) + f"\n{movetext}")
    return game, problems


@pytest.mark.parametrize(
    ("movetext", "plies", "note"),
    [
        ("1. e4 e5 2. Qh5 Nc6 3. Bc4 Z0 4. Qxf7# 1-0", 5, "ply 6, 'Z0', a null move"),
        ("1. e4 0000 2. d4 *", 1, "ply 2, '0000', a null move"),
        ("1. e4 e5 {cut off", 2, "ply 3, '{cut off', which is never closed"),
        ("1. e4 e5 (1... c5 2. Nf3 *", 2, "ply 3, '(', which is never closed"),
        ("1. e4 e5 White resigns 0-1", 2, "ply 3, 'White', which is not a move"),
    ],
)
def test_what_is_left_out_of_a_game_is_noted(movetext, plies, note):
    game, [problem] = game_with(movetext)
    assert len(game.moves) == plies
    assert note in problem


def test_moves_are_read_as_people_spell_them():
    usual = "1. e4 d5 2. exd5 Nf6 3. Nf3 c5 4. dxc6 e6 5. cxb7 Be7 6. bxa8=Q O-O 7. Bb5 Qxd2+ 8. Qxd2"
    odd = "1 Pe4 d7–d5 2) e:d5 nf6 3.♘f3N c5 4. dxc6 e.p. e6± 5 cb7 Be7 +/- "
    odd += "6. bxa8(Q) o-o 7.Bf1b5 Q×d2ch 8. QxQd2"
    assert game_with(odd) == game_with(usual)


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        (r'[White "Level 6\"]', "Level 6\\"),
        ('[White "A "B" C"]', 'A "B" C'),
        ('[White "Alpha"', "Alpha"),
        ('[White "Alpha]', "Alpha"),
        ("[White Alpha]", "Alpha"),
        ("[White “Alpha”]", "Alpha"),
        ('[White "Alpha"] and more', "Alpha"),
        ('[Event "y"]\n[White "Alpha"]', "Alpha"),
        ('[Site "x"]\n[Event "y"]\n[White "Alpha"]', "Alpha"),
        ('[Site "two\nlines"]\n[White "Alpha"]', "Alpha"),
        ('[]\n[White "Alpha"]', "Alpha"),
    ],
)
def test_an_odd_tag_never_splits_a_game(tag, name):
    [game], problems = parse(f'[Event "x"]\n{tag}\n[Black "Beta"]\n\n1. e4 e5 1-0\n')
    assert (game.number, game.white, game.black, len(game.moves), problems) == (1, name, "Beta", 2, [])


def test_rights_that_a_position_has_lost_are_dropped():
    game, _ = game_with("{[#]} 1. O-O Kd7 *", FEN="4k3/8/8/8/8/8/4P3/4K2R w Kq e6 0 1")
    assert (game.start_fen, len(game.moves)) == ("4k3/8/8/8/8/8/4P3/4K2R w K - 0 1", 2)


@pytest.mark.parametrize("move", ["f2c3", "0000", "(none)", "a1a1"])
def test_the_illegal_move_that_older_fastchess_writes_is_the_failure(move):
    last = f"2. {move} {{-0.59/19, 0.394s, White makes an illegal move}} 0-1"
    game, problems = game_with(f"1. e4 {{+0.30/12, 0.391s}} e5 {{-0.20/11, 0.455s}} {last}")
    assert ([move.ms for move in game.moves], game.result, problems) == ([391, 455], "0-1", [])
    assert [(each.colour, each.kind, each.ply) for each in game.failures] == [("white", "illegal_move", 2)]


@pytest.mark.parametrize("name", ["timeout", "Just on time", "repetition", "he disconnects", "illegal move"])
def test_a_name_never_decides_how_a_game_ended(name):
    for ending, expected in (("won by resignation", "resignation"), ("won on time", "flag")):
        assert game_with("1. e4 1-0", White=name, Termination=f"{name} {ending}")[0].termination == expected
    for ending, expected in ((" wins by adjudication", "resignation"), ("'s connection stalls", "crash")):
        assert game_with(f"1. e4 {{+9.00/9 0.100s, {name}{ending}}} 1-0")[0].termination == expected


def clocks(*readings):
    return [f"[%clk {reading}]" for reading in readings]


# Periods follow section 9.6 of the PGN standard, cutechess's TimeControl::update and fastchess's
# TimeControl::updateTime, whose clock begins with one increment on it.
@pytest.mark.parametrize(
    ("tags", "comments", "times_s", "clocks_s"),
    [
        ("40/5400+30:1800+30", clocks("1:30:20", "1:29:00", "1:20:50", "1:25:30"), [10, 90, 600, 240], None),
        ("2/60:30+5", clocks("0:50", "0:55", "1:10", "1:20", "1:14"), [10, 5, 10, 5, 1], None),
        ("40/60+0.6", ["+0.3/10 2.0s", "-0.3/10 3.0s"], [2, 3], [58.6, 57.6]),
        ("2/10", ["book", "book", "0.00/9 1.0s", "0.00/9 2.0s"], [0, 0, 1, 2], [None, None, 19, 18]),
        ("2/10+1", ["book", "book", "0.00/9 1.000s", "0.00/9 2.000s"], [0, 0, 1, 2], [None, None, 11, 10]),
        ("10", ["+0.30/12 0.391s, tl=9.5s"], [0.391], [9.5]),
        ("60", ["[%timestamp 10]", "[%timestamp 25]"], [1, 2.5], [59, 57.5]),
        ("180+2", clocks("0:01:30", "0:03:00", "0:01:29", "0:03:01"), [0, 0, 1, 1], None),
        ({"WhiteTimeControl": "10+1", "BlackTimeControl": "60"}, ["2.0s", "3.0s"], [2, 3], [9, 57]),
        ("2/move", ["+0.3/10 2.0s", "-0.3/10 1.9s"], [2, 1.9], [None, None]),
        ("1/86400", clocks("23:00:00", "24:00:00"), [0, 0], None),
    ],
)
def test_clocks_and_times_follow_the_time_control(tags, comments, times_s, clocks_s):
    moves = zip(["e4", "e5", "Nf3", "Nc6", "Bb5"], comments, strict=False)
    tags = tags if isinstance(tags, dict) else {"TimeControl": tags}
    game, _ = game_with(" ".join(f"{move} {{{comment}}}" for move, comment in moves), **tags)
    assert [move.ms / 1000 for move in game.moves] == times_s
    assert clocks_s in (None, [move.clock_ms and move.clock_ms / 1000 for move in game.moves])


ODD_TAGS = [
    '[Event "x"]', '[Site "a]b"]', r'[Annotator "c:\"]', '[Round "1" ] [Board "2"]', '[Opening "1. e4 {"]',
    '[Source "a "b" c"]', '[Date "1-0"', "[Odd]", "[Odd value]", '[Variant "chess"]', '[Variant "Classical"]',
    '  [ECO "A00"]', "% escaped", "; remark", '[Black ""]', '[Time+Control-2 "?"]', '[Ünï "x"]',
]  # fmt: skip
ASIDES = [
    "", "", "", "", "$14", "!?", "+-", "±", "=", "{ a; b (c 1-0 }", "{}", '{\n\n[Event "quoted"]\n}',
    "{ {e4 }", "; e4 { (\n", "\n% e4\n", "\n", "{[%cal Ge2e4]}", "[#]", ",", "book", ")",
]  # fmt: skip


def spelt(board, move, chance):
    san = board.san(move)
    zeros, bare = san.replace("O", "0"), san.replace("x", "").replace("=", "").rstrip("+#")
    return chance.choice([san, san, zeros, bare, board.lan(move), move.uci(), san + "!", san + "??"])


def written_line(board, chance, plies, depth=0):
    words = []
    for _ in range(plies):
        if not (legal := list(board.legal_moves)):
            break
        special = [
            move for move in legal if board.is_castling(move) or move.promotion or board.is_capture(move)
        ]
        move, before = chance.choice(special if special and chance.random() < 0.5 else legal), board.copy()
        number = f"{board.fullmove_number}{'.' if board.turn else '...'}"
        words.append(
            chance.choice([number, f"{number} ", f"{number[:-1]} ", ""]) + spelt(board, move, chance)
        )
        board.push(move)
        words.append(chance.choice(ASIDES[: -1 if depth else None]))
        if depth < 2 and chance.random() < 0.15:
            words.append(f"({written_line(before, chance, chance.randint(1, 3), depth + 1)})")
    return " ".join(words)


def written_game(chance):
    fen = chance.choice([None, None, "r3k2r/1P4p1/8/3pP3/8/8/1p4P1/R3K2R w KQkq d6 0 20"])
    tags = [
        '[White "a"]',
        *chance.sample(ODD_TAGS, chance.randint(0, 4)),
        *([f'[FEN "{fen}"]'] if fen else []),
    ]
    chance.shuffle(tags)
    moves = written_line(chess.Board(fen or chess.STARTING_FEN), chance, chance.randint(1, 25))
    result = chance.choice(["1-0", "0-1", "1/2-1/2", "*", ""])
    return "\n".join(tags) + chance.choice(["\n", "\n\n"]) + f"{moves} {result}".rstrip() + "\n\n"


@pytest.mark.parametrize("seed", range(5))
def test_we_read_what_python_chess_reads(seed):
    chance = random.Random(seed)
    text = "".join(written_game(chance) for _ in range(40))
    file = io.StringIO(text)
    theirs = list(iter(lambda: chess.pgn.read_game(file), None))
    ours, _ = parse(text)
    assert [game.number for game in ours] == list(range(1, 41))
    for our, their in zip(ours, theirs, strict=True):
        assert not their.errors
        assert (our.start_fen, our.white) == (their.board().fen(), their.headers["White"])
        assert [move.uci for move in our.moves] == [move.uci() for move in their.mainline_moves()]
