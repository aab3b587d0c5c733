"""A chess engine that was built from source. It runs in a sandbox, so its lines are untrusted too."""

import re
from collections.abc import Mapping
from typing import Any

from tiltyard.files import KB
from tiltyard.games import Termination
from tiltyard.games.chess import CHESS
from tiltyard.intake.transcript import Transcript
from tiltyard.players.base import EntrantFault, Reply, Request
from tiltyard.players.process import ProcessPlayer
from tiltyard.players.program.layout import Recipe
from tiltyard.players.program.lines import LineConnection
from tiltyard.players.uci.speaking import search_limits

_ANSWERS = {"uci": ["hello", "uciok"], "isready": ["readyok"], "go": ["bestmove"]}
_OPTION = re.compile(r"option\s+name\s+(.+?)\s+type\s+\S+(?:\s+default\s+(\S+))?")
_LINE_BYTES = 64 * KB
_MOST_OPTIONS = 1000
_HASH_SHARE = 0.5


class EngineConnection(LineConnection):
    """Passes over all but the lines that end a command."""

    transcript: Transcript
    # Each option's own spelling and default, by its name in lower case.
    declared: dict[str, tuple[str, str]]

    def encode(self, message: Mapping[str, object]) -> bytes:
        commands = str(message["text"]).splitlines()
        self.transcript.sent(*commands)
        self._awaited = list(_ANSWERS[commands[-1].split()[0]])
        return super().encode(message)

    def _receive(self, limit_bytes: int) -> None:
        # Whole lines that are still pending are answers, and were read already.
        *answers, self._pending = self._pending.split(b"\n")
        super()._receive(_LINE_BYTES)
        *lines, rest = self._pending.split(b"\n")
        for line in lines:
            text = line.decode(errors="replace").strip()
            is_answer = bool(self._awaited) and text.split(maxsplit=1)[:1] == self._awaited[:1]
            # The hello is the shell's.
            if not (is_answer and self._awaited.pop(0) == "hello"):
                self.transcript.heard(text)
            answers += [line.strip()[:200]] if is_answer else []
            if (option := _OPTION.match(text[:KB])) and len(self.declared) < _MOST_OPTIONS:
                self.declared[option[1].lower()] = option[1], option[2] or ""
        self._pending = b"\n".join([*answers, rest])

    def _take_message(self, limit_bytes: int) -> dict[str, Any] | None:
        return super()._take_message(_LINE_BYTES)


class EnginePlayer(ProcessPlayer):
    connection_type = EngineConnection
    can_fork = False

    def launch(self) -> None:
        is_new = self._loan is None
        super().launch()
        if is_new and isinstance(connection := self._connection, EngineConnection):
            connection.transcript = self._transcript = Transcript()
            connection.declared = self._declared = dict[str, tuple[str, str]]()
            connection.tell({"text": "uci\n"})

    def confirm_ready(self, answer: dict[str, Any], left_s: float) -> None:
        settings = "".join(
            f"setoption name {name} value {value}\n" for name, value in self._options().items()
        )
        try:
            _, spent_s = self.exchange({"text": f"{settings}ucinewgame\nisready\n"}, left_s)
        except EntrantFault as fault:
            if fault.kind is Termination.MOVE_TIMEOUT:
                raise EntrantFault(Termination.INIT_TIMEOUT, "did not answer `isready` in time") from None
            raise
        self.init_s = (self.init_s or 0) + spent_s

    def message(self, request: Request) -> Mapping[str, object]:
        start = self.setup.start_fen if request.history else request.fen
        position = "startpos" if start == CHESS.start_fen else f"fen {start}"
        moves = f" moves {' '.join(request.history)}" if request.history else ""
        limits = " ".join(
            f"{key} {ms}" for key, ms in search_limits(request, self.seat.rules.move_limit_s).items()
        )
        return {"text": f"position {position}{moves}\ngo {limits}\n"}

    def read_reply(self, answer: dict[str, Any], charged_s: float) -> Reply:
        return Reply("".join(answer["line"].split()[1:2]), charged_s=charged_s)

    def last_words(self) -> str:
        return str(self._transcript)

    def _options(self) -> dict[str, str]:
        wanted = {
            name.lower(): value
            for name, value in Recipe.model_validate(self.seat.agent.options).uci_options.items()
        }
        if unknown := sorted(wanted.keys() - self._declared.keys() - {"threads", "hash"}):
            raise EntrantFault(
                Termination.CRASH, f"has no option {unknown[0][:40]!r}, which its agent.toml sets"
            )
        most_mb = int(self.seat.rules.memory_mb * _HASH_SHARE)
        size = wanted.get("hash") or self._declared.get("hash", ("", ""))[1]
        wanted |= {"threads": "1", "hash": str(min(int(size[:9]), most_mb) if size.isdecimal() else most_mb)}
        return {self._declared[name][0]: value for name, value in wanted.items() if name in self._declared}
