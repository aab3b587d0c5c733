"""A scripted OpenAI-compatible server on loopback.

As a program, it stands in for vLLM: `model_standin.py FOLDER PORT` plays as FOLDER/config.json says.
It then runs in the servers' sandbox, so it imports nothing of the tests'.
"""

import json
import os
import re
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chess

_FEN = re.compile(r"(?:[1-8a-zA-Z]+/){7}[1-8a-zA-Z]+ [wb] \S+ \S+ \d+ \d+")
_VALUES = {None: 0, chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


@dataclass
class Answer:
    text: str | None = ""
    status: int = 200
    finish_reason: str = "stop"
    delay_s: float = 0
    headers: dict = field(default_factory=dict)
    # Sent in place of a well-formed body.
    raw: bytes | None = None


def careful(prompt):
    """Takes what it can, and keeps off attacked squares."""
    board = chess.Board(_FEN.search(prompt)[0])

    def gain(move):
        mover = board.piece_type_at(move.from_square)
        at_risk = _VALUES.get(mover, 0) if board.is_attacked_by(not board.turn, move.to_square) else 0
        return _VALUES[board.piece_type_at(move.to_square)] - at_risk - (mover == chess.KING) / 2

    move = max(board.legal_moves, key=gain)
    return f"<think>{board.san(move)} looks safe.</think><uci_move>{move}</uci_move>"


def resigning(after_move):
    def play(prompt):
        gives_up = int(_FEN.search(prompt)[0].split()[-1]) > after_move
        return "Enough. <uci_move>resign</uci_move>" if gives_up else careful(prompt)

    return play


class StandInModel(ThreadingHTTPServer):
    """Gives the scripted answers in order, and then whatever `play` makes of each prompt."""

    def __init__(self, *script, play=careful, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script, self.play = list(script), play
        self.requests, self.probes, self.keys = [], 0, []
        self.probe_answer = Answer("Hi")
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, body):
        if body.get("max_tokens") == 1:
            self.probes += 1
            return self.probe_answer
        self.requests.append(body)
        answer = self.script.pop(0) if self.script else self.play(body["messages"][0]["content"])
        return answer if isinstance(answer, Answer) else Answer(answer)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, b"{}", {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers["Authorization"])
        found = self.path == "/v1/chat/completions"
        answer = self.server.answer(body) if found else Answer("Not found", status=404)
        time.sleep(answer.delay_s)
        choice = {
            "message": {"role": "assistant", "content": answer.text},
            "finish_reason": answer.finish_reason,
        }
        content = {"choices": [choice]} if answer.status == 200 else {"error": {"message": answer.text}}
        self._send(answer.status, answer.raw or json.dumps(content).encode(), answer.headers)

    def _send(self, status, content, headers):
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def model_files(**config):
    """The least that passes for a model. The end of this file shows the keys that script the program."""
    return {
        "config.json": json.dumps({"model_type": "llama", "max_position_embeddings": 4096} | config),
        "tokenizer.json": "{}",
        "tokenizer_config.json": json.dumps({"chat_template": "{{ messages }}"}),
        "model.safetensors": b"\0" * 2048,
    }


def server_toml(**more):
    lines = [f"{key} = {json.dumps(value)}" for key, value in more.items()]
    command = ["{python}", __file__, "{model}", "{port}"]
    return "\n".join([f"command = {json.dumps(command)}", f"readable = {json.dumps([__file__])}", *lines])


if __name__ == "__main__":
    settings = json.loads(Path(sys.argv[1], "config.json").read_text())
    if settings.get("broken"):
        sys.stderr.write("the weights do not fit")
        sys.exit(int(settings["broken"]))
    if "takes_mb" in settings:
        taken = b"x" * (settings["takes_mb"] << 20)
        time.sleep(5)
    chosen = (
        (lambda _: settings["reply"]) if "reply" in settings else resigning(settings.get("resign_after", 999))
    )

    def play(prompt):
        flaws = {} if "MENDED" in os.environ else settings
        if flaws.get("dies_on", "\0") in prompt:
            os._exit(1)
        return (
            Answer("The chat template raised.", 500)
            if flaws.get("fails_on", "\0") in prompt
            else chosen(prompt)
        )

    StandInModel(play=play, port=int(sys.argv[2])).serve_forever()
