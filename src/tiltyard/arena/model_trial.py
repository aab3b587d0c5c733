"""A language model's first test: its template in a few positions, and then its replies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tiltyard.arena.check import CheckReport
from tiltyard.faults import RefusedError
from tiltyard.games import Colour
from tiltyard.games.chess import CHESS
from tiltyard.intake.agent import Agent, Problem
from tiltyard.players.base import EntrantFault, NewGame, Request, Seat
from tiltyard.players.llm.player import DEFAULT_LIMIT_S, ModelPlayer
from tiltyard.records.game import Notes
from tiltyard.records.turns import Turn, read_turn
from tiltyard.rulesets import RuleSet

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor

# The start, Black to move, a promotion, and only one legal move.
_HISTORIES = [
    line.split()
    for line in ("", "e2e4 e7e5 g1f3", "a2a4 b7b5 a4b5 a7a6 b5a6 c8b7 a6b7 b8c6", "e2e4 f7f6 d1h5")
]
_SETUP = NewGame(CHESS.name, CHESS.start_fen, Colour.WHITE, 0)


@dataclass(frozen=True)
class Trial:
    turns: list[Turn]

    @property
    def warnings(self) -> list[Problem]:
        attempts = [attempt for turn in self.turns for attempt in turn.attempts]
        moved = [turn for turn in self.turns if turn.attempts[-1].flaw is None]
        checks = [
            (
                len(moved) < len(self.turns),
                f"The model found a legal move in {len(moved)} of {len(self.turns)} trial positions.",
                "In a game, each failure is a resignation. Read its replies in the log.",
            ),
            (
                any(not turn.explanation for turn in moved),
                "The model gave a move with no explanation.",
                "Ask for a short reason beside the <uci_move> tags. The rules require one.",
            ),
            (
                any(attempt.cut_off for attempt in attempts),
                "A reply was cut off by max_tokens.",
                "Raise it, or ask for the move before the explanation.",
            ),
        ]
        return [Problem(text=text, fix=fix) for found, text, fix in checks if found]

    @property
    def log(self) -> str:
        parts = []
        for turn in self.turns:
            parts.append(f"--- Prompt\n{turn.prompt}")
            for number, attempt in enumerate(turn.attempts, 1):
                parts.append(f"--- Reply {number} ({attempt.flaw or 'accepted'})\n{attempt.reply}")
        return "\n".join(parts)


def check_model_agent(supervisor: "Supervisor", agent: Agent, rules: RuleSet) -> CheckReport:
    """The site's check, for `tiltyard check`. With no server, only the template is tried."""
    seat, trial = Seat(agent, rules), Trial([])
    try:
        try_template(supervisor, seat)
        if agent.options.get("connection"):
            trial = try_model(supervisor, seat)
    except RefusedError as error:
        return CheckReport(problems=[Problem(text=str(error))], warnings=list(agent.warnings))
    return CheckReport(warnings=[*agent.warnings, *trial.warnings], log=trial.log)


def try_template(supervisor: "Supervisor", seat: Seat) -> None:
    """Needs no model. Raises RefusedError."""
    with supervisor.player(seat, CHESS.name) as player:
        assert isinstance(player, ModelPlayer)
        player.new_game(_SETUP)
        for history in _HISTORIES:
            try:
                player.render(history)
            except EntrantFault as fault:
                where = f"after {' '.join(history)}" if history else "at the start of a game"
                raise RefusedError(f"{_turn(fault.notes).problem} This was {where}.") from None


def try_model(supervisor: "Supervisor", seat: Seat) -> Trial:
    """Raises RefusedError if a prompt does not fit the model. Bad replies are only warnings."""
    turns = []
    limit_s = seat.rules.move_limit_s or DEFAULT_LIMIT_S
    with supervisor.player(seat, CHESS.name) as player:
        player.new_game(_SETUP)
        for history in _HISTORIES[:3]:
            position = CHESS.start()
            for move in history:
                position.push(move)
            try:
                notes = player.move(
                    Request(position.fen(), position.turn, history, None, None, 0, None, limit_s)
                ).notes
            except EntrantFault as fault:
                notes = fault.notes
            turns.append(_turn(notes))
            if turns[-1].problem:
                raise RefusedError(turns[-1].problem)
    return Trial(turns)


def _turn(notes: Notes) -> Turn:
    turn = read_turn(notes)
    assert turn is not None
    return turn
