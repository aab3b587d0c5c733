"""A language model. Its template is rendered in a sandbox, and the referee's process asks the server."""

import time
from collections.abc import Sequence

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, printable
from tiltyard.games import Termination
from tiltyard.games.chess import CHESS
from tiltyard.intake.llm.agents import ModelSettings
from tiltyard.players.base import EntrantFault, NewGame, Player, Reply, Request, Seat
from tiltyard.players.launch import Host, Launch
from tiltyard.players.llm.http import OverContext
from tiltyard.players.llm.reply import Reading, read_reply
from tiltyard.players.llm.server import ModelServer
from tiltyard.players.process import ProcessPlayer
from tiltyard.records.turns import FLAWS, Attempt, Turn

PROMPT_BYTES = 128 * KB
RENDER_CPU_S = 2
# Only for a template that escapes its processor limit. It is generous, because load counts against it.
_RENDER_WALL_S = 30
# JSON spends up to six bytes on one.
_WIRE_BYTES = 6 * PROMPT_BYTES + KB
DEFAULT_LIMIT_S = 30


def describe(seat: Seat, game: str) -> Launch:
    config = {"template": seat.agent.options["template"], "cpu_s": RENDER_CPU_S, "prompt_bytes": PROMPT_BYTES}
    connection = ModelSettings.model_validate(seat.agent.options).connection
    cores = connection.cores if connection else ()
    return Launch("template", config, libraries=("jinja2",), mostly_waits=True, server_cores=cores)


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return ModelPlayer(seat, host)


class ModelPlayer(ProcessPlayer):
    retries_itself = True

    def __init__(self, seat: Seat, host: Host) -> None:
        super().__init__(seat, host)
        self._settings = ModelSettings.model_validate(seat.agent.options)
        self._start_fen = CHESS.start_fen

    def new_game(self, setup: NewGame) -> None:
        self._start_fen = setup.start_fen
        try:
            super().new_game(setup)
        except EntrantFault as fault:
            # Nothing of the entrant's runs before the first prompt.
            raise PlatformFault(f"The sandbox that renders prompts {fault.reason}.") from None

    def render(self, history: Sequence[str]) -> str:
        began = time.perf_counter()
        try:
            message = {"start_fen": self._start_fen, "history": list(history)}
            answer, _ = self.exchange(message, _RENDER_WALL_S, _WIRE_BYTES)
        except EntrantFault as fault:
            answer = {"problem": f"it {fault.reason}"}
        prompt = answer.get("prompt")
        if isinstance(prompt, str) and prompt.strip():
            return prompt.encode(errors="replace")[:PROMPT_BYTES].decode(errors="ignore").replace("\0", "")
        self.delay_s += time.perf_counter() - began
        cause = printable(str(answer.get("problem", "the prompt is empty")))[:400].rstrip(".")
        turn = Turn(attempts=[], problem=f"The template failed: {cause}.")
        raise EntrantFault(Termination.CRASH, "has a template that failed", turn.notes(), 0)

    def move(self, request: Request) -> Reply:
        if self._settings.connection is None:
            raise PlatformFault(f"No server was started for {self.seat.agent.name}.")
        rules = self.seat.rules
        server = ModelServer(self._settings.connection, rules.move_limit_s or DEFAULT_LIMIT_S, self.host.tend)
        prompt = self.render(request.history)
        attempts: list[Attempt] = []

        def spent_s() -> float:
            return sum(attempt.ms for attempt in attempts) / 1000

        def turn(explanation: str = "", problem: str = "") -> Turn:
            faults = server.faults
            return Turn(
                prompt=prompt,
                attempts=attempts,
                explanation=explanation,
                problem=problem,
                server_faults=faults,
            )

        # The move limit is for each request. A clock pays for all of them.
        clock_s = float("inf") if request.clock_ms is None else request.clock_ms / 1000
        while len(attempts) < rules.move_attempts and (not attempts or spent_s() < clock_s):
            limit_s = min(request.limit_s, clock_s - spent_s())
            try:
                attempt, reading = self._attempt(server, prompt, request.fen, limit_s, attempts)
            except OverContext as error:
                # The same prompt would fail again.
                attempts.append(Attempt(flaw="context"))
                notes = turn(problem=self._explain_context(prompt, str(error))).notes()
                raise EntrantFault(
                    Termination.MALFORMED_REPLY, f"sent {FLAWS['context']}", notes, 0
                ) from None
            attempts.append(attempt)
            if attempt.flaw is None:
                return Reply(reading.move, turn(reading.explanation).notes(), spent_s())
        flaw = attempts[-1].flaw or "missing"
        kind = Termination.MOVE_TIMEOUT if flaw == "timeout" else Termination.ILLEGAL_MOVE
        reason = f"gave {FLAWS[flaw]} on attempt {len(attempts)} of {rules.move_attempts}"
        if cut_off := sum(attempt.cut_off for attempt in attempts):
            reason += f", with {cut_off} cut off by max_tokens ({self._settings.sampling.max_tokens})"
        raise EntrantFault(kind, reason, turn().notes(), spent_s())

    def _attempt(
        self, server: ModelServer, prompt: str, fen: str, limit_s: float, earlier: list[Attempt]
    ) -> tuple[Attempt, Reading]:
        was_late = any(attempt.flaw == "timeout" for attempt in earlier)
        answer = server.ask(prompt, self._settings.sampling, limit_s, alone=was_late)
        if answer is None:
            return Attempt(flaw="timeout", ms=limit_s * 1000), Reading(None, "timeout", "")
        reading = read_reply(answer.text, CHESS.start(fen).legal_moves())
        attempt = Attempt(
            reply=answer.text,
            flaw=reading.flaw,
            cut_off=answer.cut_off,
            reasoning=answer.reasoning,
            ms=round(answer.seconds * 1000, 3),
        )
        return attempt, reading

    def _explain_context(self, prompt: str, said: str) -> str:
        return (
            f"The prompt ({len(prompt):,} characters) and max_tokens ({self._settings.sampling.max_tokens}) "
            "do not fit in the model's context. Shorten the template, remembering that the move history "
            "grows, or lower max_tokens. A model that Tiltyard serves may ask for more in its serving.toml. "
            f"The server said: {said}"
        )
