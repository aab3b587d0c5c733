"""The agent with no sandbox: over JSON lines for the baseline, or over UCI for fastchess."""

import json
import sys

import agent

UCI_ANSWERS = {"uci": "id name scripted\nuciok", "isready": "readyok"}


def speak_json():
    print("{}", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"move": agent.get_move(request["fen"], request["time_left_ms"])}), flush=True)


def speak_uci():
    moves, ply = list(agent.SCRIPT["moves"].values()), 0
    for line in sys.stdin:
        command = line.split(maxsplit=1)[0]
        if command == "quit":
            return
        if command == "position":
            ply = len(line.partition(" moves ")[2].split())
        elif command == "go":
            print(f"info depth 1 score cp 0\nbestmove {moves[ply]}", flush=True)
        elif command in UCI_ANSWERS:
            print(UCI_ANSWERS[command], flush=True)


speak_uci() if "uci" in sys.argv else speak_json()
