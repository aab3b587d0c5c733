"""What an instant move of a C program is charged, and how soon its second game starts, beside a Python agent.

Exits with 1 if the median move is over 0.1 ms, or the median start over 100 ms.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.playing import Arena
from tests.programs.making import c_program
from tiltyard.arena.supervisor import Supervisor
from tiltyard.records.events import Started

GAMES = 30


def measure(arena, agent):
    spec = arena.spec(agent, agent, repetitions=5)
    arena.supervisor.play(spec)
    starts_ms, moves_ms = [], []
    for _ in range(GAMES):
        moves_ms += [move.ms for move in arena.supervisor.play(spec).moves]

        def note_start(event, began=time.perf_counter()):  # noqa: B008
            if isinstance(event, Started):
                starts_ms.append(1000 * (time.perf_counter() - began))

        arena.supervisor.play(spec, on_event=note_start)
    return statistics.median(moves_ms), statistics.median(starts_ms)


def main():
    with tempfile.TemporaryDirectory() as folder, Supervisor() as supervisor:
        arena = Arena(supervisor, Path(folder))
        baseline = measure(arena, arena.agent("def choose_move(turn): return turn.legal_moves[0]"))
        native = measure(arena, c_program(arena))
    for name, ours, theirs in zip(("A move", "From asking to the first move"), native, baseline, strict=True):
        print(f"{name:<31}C {ours:.3f} ms, Python {theirs:.3f} ms: {ours / theirs:.2f} of it")
    return int(native[0] > 0.1 or native[1] > 100)


if __name__ == "__main__":
    sys.exit(main())
