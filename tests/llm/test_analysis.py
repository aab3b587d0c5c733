import sys
import threading

import chess
import pytest

from tests.support import write_files
from tiltyard.analysis import Analyser, Evaluation, engine, find_stockfish
from tiltyard.analysis.cache import FileCache
from tiltyard.faults import InputError, PlatformFault
from tiltyard.intake import uci_engine

START = chess.STARTING_FEN
pytestmark = pytest.mark.usefixtures("own_cache")


def opening():
    board, moves = chess.Board(), "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6 Be3 e5"
    return [board.fen() for move in moves.split() if board.push_san(move)]


@pytest.fixture
def flaky(tmp_path, monkeypatch):
    """An engine that meets each search with the next of the given mishaps, and then scores 42."""

    def install(*mishaps):
        script = f"""\
            #!{sys.executable} -S
            import sys, time
            for line in sys.stdin:
                if line == "uci\\n":
                    for name in ("Threads", "Hash", "Skill Level"):
                        print("option name", name, "type spin default 1 min 0 max 99")
                    print("id name Flaky 1\\nuciok", flush=True)
                elif line == "isready\\n":
                    print("readyok", flush=True)
                elif line.startswith("go"):
                    with open({str(tmp_path / "searches")!r}, "a") as log:
                        mishap = {[*mishaps, *[""] * 9]}[log.tell()]
                        log.write(".")
                    if mishap == "die":
                        sys.exit(1)
                    time.sleep(600 * (mishap == "hang"))
                    depth = 1 if mishap == "shallow" else 5
                    print("info depth", depth, "score cp 42\\nbestmove e2e4", flush=True)
        """
        write_files(tmp_path, {"engine": script})
        (tmp_path / "engine").chmod(0o755)
        monkeypatch.setenv("TILTYARD_STOCKFISH", str(tmp_path / "engine"))
        monkeypatch.setattr(engine, "STALL_S", 1)
        return lambda: len((tmp_path / "searches").read_text())

    return install


def test_values_depend_on_neither_order_nor_the_number_of_engines(tmp_path):
    fens = opening()
    alone = Analyser(9, cache=FileCache(tmp_path / "a")).analyse(fens)
    together = Analyser(9, cache=FileCache(tmp_path / "b")).analyse(reversed(fens), cores=[None, None])
    assert alone == together
    assert len({each.centipawns for each in alone.values()}) > 3


def test_worked_positions():
    expected = {
        "7k/8/6K1/8/8/8/8/R7 w - - 0 1": Evaluation(999, 1, ("a1a8",)),
        "r7/8/8/8/8/6k1/8/7K b - - 0 1": Evaluation(-999, -1, ("a8a1",)),
        "R6k/8/6K1/8/8/8/8/8 b - - 1 1": Evaluation(1000, 0),
        "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1": Evaluation(0),
    }
    assert Analyser(6).analyse(expected) == expected


def test_a_position_is_searched_once_for_each_engine_and_depth(flaky):
    searches = flaky()
    Analyser(5).analyse([START, START, START.replace("0 1", "0 9")])
    seen = []
    Analyser(5).analyse([START], on_progress=seen.append)
    assert (searches(), seen[-1].cached) == (1, 1)
    Analyser(4).analyse([START])
    assert searches() == 2
    assert FileCache().read("Flaky 2", 5, [START]) == {}


def test_a_failed_search_is_tried_again(flaky):
    flaky("die", "hang")
    assert Analyser(5).analyse([START])[START].centipawns == 42


def test_a_search_that_keeps_failing_is_reported_and_never_a_score_and_the_rest_is_kept(flaky):
    searches = flaky("", "shallow", "die", "shallow")
    fens = [START, START.replace("0 1", "1 1")]
    with pytest.raises(PlatformFault, match="Nothing was scored"):
        Analyser(5).analyse(fens)
    assert list(Analyser(5).cached(fens)) == [START]
    assert len(Analyser(5).analyse(fens)) == 2
    assert searches() == 5


def test_a_stop_ends_a_deep_search():
    stop = threading.Event()
    threading.Timer(0.5, stop.set).start()
    with pytest.raises(PlatformFault, match="stopped"):
        Analyser(60).analyse([START], stop=stop)


@pytest.mark.parametrize(
    ("system", "hint"), [("linux", "apt"), ("darwin", "brew"), ("win32", "stockfish.exe")]
)
def test_a_missing_stockfish_comes_with_a_hint(monkeypatch, system, hint):
    monkeypatch.delenv("TILTYARD_STOCKFISH", raising=False)
    monkeypatch.setattr(uci_engine, "_which", lambda program: None)
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(InputError, match=hint):
        find_stockfish()
