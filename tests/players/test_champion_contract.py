import time

from tests.playing import SHUFFLE

COUNTER = """
import os, time
def load(ctx):
    return {"calls": 0}
def get_move(state, fen, player):
    state["calls"] += 1
    print(state["calls"])
    %s
    return shuffle(fen)
"""
BREAKTHROUGH = """
def load(ctx):
    assert ctx.game_type == "breakthrough" and ctx.data_dir is None

def get_move(state, fen, player):
    rows = "".join("." * int(c) if c.isdigit() else c for c in fen.split()[0]).split("/")[::-1]
    own, step = ("W", 1) if player == "w" else ("B", -1)
    moves = [
        (rank * step, f"{'abcdefgh'[file]}{rank + 1}{'abcdefgh'[to]}{rank + step + 1}")
        for rank in range(8) for file in range(8) if rows[rank][file] == own
        for to in (file - 1, file + 1) if 0 <= to < 8 and rows[rank + step][to] != own
    ]
    return max(moves)[1]
"""


def champion(arena, source, files=None, **options):
    config = {"config_model.json": '{"entrypoint": "brain.py", "mine": 1}'}
    return arena.agent(source, config | (files or {}), entry="brain.py", **options)


def test_what_the_champion_is_given(arena):
    source = """
        import os, sys
        def load(ctx):
            print(repr(ctx.model_dir), (ctx.data_dir / "book.txt").read_text(), ctx.data_dir, ctx.game_type)
            print(sys.modules["brain"].__file__, sys.path[0], os.environ["AGL_GAME_TYPE"])
            return "kept"
        def get_move(a, b, c):
            print(a, c)
            return shuffle(b)
    """
    record = arena.play("random", champion(arena, source, data={"book.txt": "e4"}), rules="agl", ply_cap=2)
    assert record.seats["black"].output.splitlines() == [
        "PosixPath('/model') e4 /data chess",
        "/model/brain.py /model chess",
        "kept b",
    ]


def test_every_listed_module_is_imported_and_the_last_plays(arena):
    files = {"config_model.json": '{"modules": ["first.py", "brain.py"]}', "first.py": "print('first')"}
    record = arena.play(champion(arena, COUNTER % "", files), rules="agl", ply_cap=1)
    assert record.seats["white"].output == "first\n1\n"


def test_a_breakthrough_champion_plays_a_whole_game(arena):
    agent = champion(arena, BREAKTHROUGH, game="breakthrough")
    record = arena.play(agent, agent, rules="agl", game="breakthrough")
    assert (record.termination, record.failures) == ("reached_goal", [])


def test_a_warm_process_plays_on_until_it_has_been_idle_too_long(arena):
    agent = champion(arena, COUNTER % "")

    def calls():
        return arena.play(agent, "random", rules="agl", ply_cap=1).moves[0].output

    assert [calls(), calls()] == ["1\n", "2\n"]
    arena.supervisor.pool.expire(time.monotonic() + 14 * 60)
    assert calls() == "3\n"
    arena.supervisor.pool.expire(time.monotonic() + 15 * 60)
    assert calls() == "1\n"
    arena.supervisor.discard_warm(agent.code.digest)
    assert calls() == "1\n"


def test_two_seats_never_share_a_warm_process(arena):
    agent = champion(arena, COUNTER % "")
    spec = arena.spec(agent, agent, rules="agl", ply_cap=4)
    arena.supervisor.warm(spec.white, "chess")
    record = arena.supervisor.play(spec)
    assert [move.output for move in record.moves] == ["1\n", "1\n", "2\n", "2\n"]
    assert [seat.init_ms is None for seat in record.seats.values()] == [True, False]


def test_a_death_or_a_time_out_costs_one_move_and_a_restart(arena):
    for failing, kind in (("os._exit(1)", "crash"), ("time.sleep(600)", "move_timeout")):
        agent = champion(
            arena,
            COUNTER % f"if fen.endswith(' 2'): {failing}\n    return 'h2h3' if fen.endswith(' 1') else 'x'",
        )
        record = arena.play(agent, "random", rules="agl", ply_cap=5, move_limit_s=1)
        assert [failure.kind for failure in record.failures] == [kind, "illegal_move"]
        assert [(move.substituted, move.output) for move in record.moves[::2]] == [
            (False, "1\n"),
            (True, "2\n"),
            (True, "1\n"),
        ]


def test_an_exception_costs_one_move_and_keeps_the_state(arena):
    agent = champion(arena, COUNTER % "assert state['calls'] != 2")
    moves = arena.play(agent, rules="agl", ply_cap=5).moves
    assert (moves[0].uci, moves[2].substituted) == (SHUFFLE[0], True)
    assert "AssertionError" in moves[2].output and moves[4].output.startswith("3\n")
