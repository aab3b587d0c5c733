"""Chess engines from source, and what is said when any engine fails."""

import sys

from tests.programs.making import check, program
from tests.support import write_files
from tiltyard.intake.uci import uci_agent

ENGINE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    char line[9999], *moves[] = {"g1f3", "f3g1"};
    for (int turn = 0; fgets(line, sizeof line, stdin); fflush(stdout)) {
        fputs(line, stderr);
        if (!strcmp(line, "uci\n")) puts(
            "hello world\noption name Hash type spin default 4096 min 1 max 9999\n"
            "option name Threads type spin default 8 min 1 max 8\n"
            "option name Own Book type check default false\nuciok");
        if (!strcmp(line, "isready\n")) puts("readyok");
        if (!strncmp(line, "go", 2)) {
            for (int depth = 0; depth < 5000; depth++) printf("info depth %d\n", depth);
            fflush(stdout);
            if (turn == 2) abort();
            printf("bestmove %s ponder e7e5\n", moves[turn++]);
        }
    }
}
"""


def engine(arena, options=""):
    settings = f'protocol = "uci"\nbuild = "gcc src/e.c -o src/e"\nrun = "src/e"\n[options]\n{options}'
    return program(arena, {"src/e.c": ENGINE, "agent.toml": settings})


def test_an_engine_gets_its_options_the_moves_and_the_clocks(arena):
    record = arena.play(
        engine(arena, '"own book" = true\nThreads = 4'), memory_mb=512, clock="60+1", ply_cap=3
    )
    told = record.seats["white"].output.splitlines()
    assert told[:8] == [
        "uci", "setoption name Own Book value true", "setoption name Threads value 1",
        "setoption name Hash value 256", "ucinewgame", "isready", "position startpos",
        "go wtime 60000 btime 60000 winc 1000 binc 1000",
    ]  # fmt: skip
    assert told[8] == "position startpos moves g1f3 g8f6" and record.failures == []


def test_a_failure_names_the_signal_the_last_lines_and_the_last_command(arena):
    (failure,) = arena.play(engine(arena)).failures
    assert failure.reason == "White was killed by SIGABRT."
    assert "  info depth 4999\n" in failure.output and "\n  go wtime" in failure.output


def test_an_option_that_it_lacks_and_another_game_fail_the_check(arena):
    assert "has no option 'hsah'" in check(arena, engine(arena, "Hsah = 1")).problems[0].text
    assert "chess only" in check(arena, engine(arena), "othello").problems[0].text


def test_an_installed_engine_fails_as_clearly(arena, tmp_path):
    source = """
        import sys
        for line in sys.stdin:
            if line.startswith("go"): sys.exit("no network file")
            print({"uci": "uciok", "isready": "readyok"}.get(line.strip(), ""), flush=True)
    """
    path = write_files(tmp_path, {"e.py": source}) / "e.py"
    (failure,) = arena.play(uci_agent(f"{sys.executable} {path}")).failures
    assert failure.reason == "White exited with status 1."
    assert "no network file" in failure.output and "  go wtime" in failure.output
