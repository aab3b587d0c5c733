"""The baseline: a bare process for each agent and game, and `outcome(claim_draw=True)` at each ply."""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import chess

games, plies = map(int, sys.argv[1:])
command = [sys.executable, Path(__file__).with_name("bare.py")]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
for _ in range(games):
    with ExitStack() as stack:
        sides = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in "wb"]
        for side in sides:
            side.stdout.readline()
        board = chess.Board()
        while not board.outcome(claim_draw=True) and board.ply() < plies:
            side = sides[board.ply() % 2]
            print(json.dumps({"fen": board.fen(), "time_left_ms": 120_000}), file=side.stdin, flush=True)
            board.push_uci(json.loads(side.stdout.readline())["move"])
        assert board.ply() == plies
