"""Putting a recorded game's requests to an agent again."""

import random
from collections.abc import Iterator

from tiltyard.faults import InputError
from tiltyard.games import Colour, Game, Position, get_game, open_game
from tiltyard.games.game_files import OPENSPIEL
from tiltyard.games.registry import game_names
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Agent
from tiltyard.intake.parameters import with_parameters
from tiltyard.intake.resolve import house_agent
from tiltyard.intake.store import default_store
from tiltyard.players import house
from tiltyard.players.base import NewGame, Request
from tiltyard.records.game import GameRecord
from tiltyard.referee.clock import Clock
from tiltyard.rulesets import RuleSet


def needs_file(record: GameRecord) -> bool:
    return (
        bool(record.plugin)
        and not record.game.startswith(OPENSPIEL)
        and record.game.partition(",")[0] not in game_names()
    )


def game_of(record: GameRecord, reference: str | None = None) -> Game:
    """A record never chooses a file to run. The user names it, and it must be the same file."""
    if record.plugin is None:
        return get_game(record.game)
    _, comma, options = record.game.partition(",")
    if reference is None and needs_file(record):
        raise InputError(f"Game {record.number} was played from a game file. Name it with --game FILE.py.")
    game = (
        open_game(reference if "," in reference else reference + comma + options)
        if reference
        else get_game(record.game)
    )
    if (game.facts.sha256, game.facts.options) != (record.plugin.sha256, record.plugin.options):
        raise InputError(
            f"{game.file.label} is not the file and options that game {record.number} was played "
            f"with. Its SHA-256 begins {record.plugin.sha256[:12]}. `tiltyard review` needs no file."
        )
    return game


def position_at(record: GameRecord, ply: int) -> Position:
    if not 0 <= ply <= len(record.moves):
        raise InputError(
            f"Game {record.number} has {len(record.moves)} plies: give --ply from 0 to {len(record.moves)}."
        )
    position = get_game(record.game).start(record.start_fen, int(record.deal or "0", 16))
    for move in record.moves[:ply]:
        position.push(move.uci)
    return position


def recorded_agent(record: GameRecord, colour: Colour) -> Agent:
    """The very files that played, from the store, whatever has become of their folder since."""
    name, seat, store = record.name_of(colour), record.seats.get(colour), default_store()
    if seat and seat.contract == house.CONTRACT.name:
        return house_agent(name.removeprefix("house:").partition(" ")[0])
    if not (seat and seat.bundle and all(map(store.has, filter(None, (seat.bundle, seat.data_bundle))))):
        raise InputError(
            f"The files that played as {name} are not on this machine. Name the agent with --agent."
        )
    data = store.get(seat.data_bundle).path if seat.data_bundle else None
    agent = admit(store.get(seat.bundle).path, seat.rules, record.game, store, data=data, name=name)
    return with_parameters(agent, seat.parameters or {})


def new_game(record: GameRecord, colour: Colour) -> NewGame:
    """With the seed that the referee dealt to this side."""
    dealer = random.Random(record.seed or 0)
    seeds = {side: dealer.getrandbits(48) for side in Colour}
    return NewGame(record.game, record.start_fen, colour, seeds[colour])


def turns(record: GameRecord, rules: RuleSet, last_ply: int) -> Iterator[tuple[Position, Request]]:
    """Each request to the side that moves at `last_ply`, up to that one. The clocks are the recorded ones."""
    colour = position_at(record, last_ply).turn
    position = position_at(record, 0)
    clock = Clock(rules)
    clocks_ms = {
        side: Clock(record.seats[side].rules if side in record.seats else rules).left_ms for side in Colour
    }
    history: list[str] = []
    for ply in range(last_ply + 1):
        if position.turn is colour:
            left_ms = clocks_ms[colour]
            # A recorded clock is rounded down to the millisecond.
            limits_s = [rules.move_limit_s, None if left_ms is None else (left_ms + 1) / 1000]
            request = Request(
                fen=position.view(colour),
                colour=colour,
                history=tuple(history),
                clock_ms=left_ms,
                opponent_clock_ms=clocks_ms[colour.other],
                increment_ms=clock.increment_ms,
                thinking_s=None,
                limit_s=min(filter(None, limits_s), default=clock.limit_s),
                position=position,
            )
            yield position, request
        if ply < last_ply:
            move = record.moves[ply]
            if move.clock_ms is not None:
                clocks_ms[position.turn] = move.clock_ms
            position.push(move.uci)
            history.append(move.uci)
