"""Asking an agent for a move outside a game, where a failure has no consequence."""

import threading
import time
from dataclasses import dataclass

from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import RefusedError
from tiltyard.games import Position, Termination, get_game
from tiltyard.players.base import EntrantFault, NewGame, Player, Request, Seat
from tiltyard.records.game import Notes
from tiltyard.referee.clock import Clock
from tiltyard.referee.game import describe_illegal
from tiltyard.rulesets import RuleSet

_LAST_OUTPUT = 2000


@dataclass(frozen=True)
class Answer:
    # None if the agent failed or resigned; `fault` then says how.
    move: str | None
    fault: str
    ms: float
    output: str
    notes: Notes


def ask(player: Player, position: Position, request: Request) -> Answer:
    began = time.perf_counter()
    try:
        reply = player.move(request)
        if reply.move is None:
            raise EntrantFault(Termination.RESIGNATION, "resigned", reply.notes, reply.charged_s)
        if not position.is_legal(reply.move):
            raise EntrantFault(
                Termination.ILLEGAL_MOVE, describe_illegal(reply.move), reply.notes, reply.charged_s
            )
        move, fault, notes, charged_s = reply.move, "", reply.notes, reply.charged_s
    except EntrantFault as failure:
        move, fault, notes, charged_s = None, failure.reason, failure.notes, failure.charged_s
    taken_s = time.perf_counter() - began if charged_s is None else charged_s
    return Answer(move, fault, 1000 * taken_s, player.take_output(), notes)


def first_request(position: Position, rules: RuleSet) -> Request:
    """With full clocks, and no history."""
    clock, turn = Clock(rules), position.turn
    left_ms = clock.left_ms
    return Request(
        position.view(turn), turn, (), left_ms, left_ms, clock.increment_ms, None, clock.limit_s, position
    )


def ask_afresh(
    supervisor: Supervisor, seat: Seat, game: str, fen: str, stop: threading.Event | None
) -> Answer:
    """Raises RefusedError if the agent cannot start."""
    position = get_game(game).start(fen)
    with supervisor.player(seat, game, stop) as player:
        try:
            player.new_game(NewGame(game, fen, position.turn, 0))
        except EntrantFault as fault:
            said = player.all_output()[-_LAST_OUTPUT:].rstrip()
            raise RefusedError(
                f"{seat.agent.name} cannot start: it {fault.reason}.\n{said}".rstrip()
            ) from None
        player.take_output()
        return ask(player, position, first_request(position, seat.rules))
