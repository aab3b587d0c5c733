"""What an agent prints stays with the move that it was thinking about, on every back end."""

# Written in pieces, and the last just before the reply, which then has the best chance to overtake it.
CHATTER = "for piece in range(200): print(piece, end=' ')\nprint(fen)"


def test_each_move_has_all_its_own_output_and_no_other(arena):
    agent = arena.shuffler("print('loading')", CHATTER)
    for _ in range(3):
        record = arena.play(agent, agent, ponder=False, warm=True)
        assert len(record.moves) == 8
        for ply, move in enumerate(record.moves):
            *pieces, fen = move.output.split(" ", 200)
            assert pieces == [str(piece) for piece in range(200)]
            assert fen.endswith(f" {ply} {ply // 2 + 1}\n")


def test_a_crash_keeps_its_whole_traceback(arena):
    agent = arena.shuffler(each_move=f"{CHATTER}\nraise ValueError('the last words')")
    for _ in range(3):
        assert arena.play(agent, "greedy").failures[0].output.endswith("ValueError: the last words\n")


def test_an_exit_keeps_what_was_printed_before_it(arena):
    agent = arena.shuffler("import os", f"{CHATTER}\nprint('the last words')\nos._exit(4)")
    assert arena.play(agent, "greedy").failures[0].output.endswith("the last words\n")
