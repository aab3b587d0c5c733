"""`tiltyard replay`."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.terminal import err, notify, say
from tiltyard.faults import InputError

if TYPE_CHECKING:
    from tiltyard.arena.asking import Answer
    from tiltyard.players.base import Player, Seat
    from tiltyard.records.game import GameRecord


def command(
    path: Annotated[Path, typer.Argument(metavar="RECORD", help="A record file, or PGN with --agent.")],
    ply: Annotated[
        int, typer.Option("--ply", metavar="N", help="The position after N plies; 0 is the start.")
    ],
    number: Annotated[int, typer.Option("--number", metavar="N", help="The game.")] = 1,
    agent: Annotated[
        str | None, typer.Option("--agent", metavar="AGENT", help="Ask this one, not the build that played.")
    ] = None,
    game: Annotated[
        str | None, typer.Option("--game", metavar="FILE", help="The game's file, if it came from one.")
    ] = None,
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Bring an agent to a position of a game, and show what it answers and prints."""
    from tiltyard.cli.match.running import connections_of
    from tiltyard.cli.playing import open_supervisor
    from tiltyard.intake.resolve import resolve_agents
    from tiltyard.players.base import Seat
    from tiltyard.workbench import replay

    record = _find_game(path, number)
    record = record.model_copy(update={"game": replay.game_of(record, game).key})
    position = replay.position_at(record, ply)
    if not position.legal_moves():
        raise InputError(f"Game {record.number} was over at ply {ply}. Give an earlier --ply.")
    colour = position.turn
    [asked], rule_set = resolve_agents(
        [agent or replay.recorded_agent(record, colour)],
        game=record.game,
        rules=rules or (record.seats[colour].rules if colour in record.seats else None),
        overrides=overrides,
        data=data,
        exclude=[path],
        connections=connections_of(endpoints, models, key_variables),
    )
    seat, mover = Seat(asked, rule_set), record.facts.label(colour)
    say(
        f"Game {record.number}: {record.white} vs {record.black}, ply {ply}, {mover} to move",
        style="bold",
    )
    say(position.view(colour) if record.plugin else f"FEN: {position.fen()}")
    with open_supervisor(sandbox) as supervisor:
        supervisor.prepare(seat, record.game)
        with supervisor.player(seat, record.game) as player:
            _question(player, seat, record, ply)


def _find_game(path: Path, number: int) -> "GameRecord":
    from tiltyard.records.reading import read_games

    for record in read_games(path, lambda problem: notify(f"Left out: {problem}")):
        if record.number == number:
            return record
    raise InputError(f"{path}: holds no game {number} that can be read. Choose one with --number.")


def _question(player: "Player", seat: "Seat", record: "GameRecord", ply: int) -> None:
    from tiltyard.arena.asking import ask
    from tiltyard.players.base import EntrantFault
    from tiltyard.workbench import replay

    position, name = replay.position_at(record, ply), seat.agent.name
    answers: list[Answer] = []
    strayed = []
    try:
        with err.status("Starting the agent...") as status:
            player.launch()
            player.new_game(replay.new_game(record, position.turn))
            player.take_output()
            for now, request in replay.turns(record, seat.rules, ply):
                at = len(request.history)
                status.update(f"Asking for the move at ply {at} of {ply}...")
                if answers and answers[-1].fault:
                    player.recover()
                answers.append(ask(player, now, request))
                if at < ply and answers[-1].move != (
                    None if record.moves[at].substituted else record.moves[at].uci
                ):
                    strayed.append(at)
    except EntrantFault as fault:
        say(f"{name} {fault.reason} while starting.", style="red")
        _show_block("It printed:", player.all_output())
        return
    *earlier, answer = answers
    if request.clock_ms is not None:
        say(f"Clock: {request.clock_ms} ms")
    if strayed:
        say(
            f"Earlier requests: {len(earlier)}. "
            f"Answered differently: {len(strayed)}, first at ply {strayed[0]}."
        )
    elif earlier:
        say(f"Earlier requests: {len(earlier)}, all answered as in the game.")
    for failure in record.failures:
        if failure.ply == ply:
            say(f"In the game: {failure.reason}")
    if ply < len(record.moves) and not (played := record.moves[ply]).substituted:
        say(f"In the game: {position.notation(played.uci)} ({played.uci}) in {played.ms:.1f} ms")
    done = f"played {position.notation(answer.move)} ({answer.move})" if answer.move else answer.fault
    say(f"Now: {name} {done} after {answer.ms:.1f} ms", style="bold" if answer.move else "red")
    _show_block("Its notes:", json.dumps(answer.notes, indent=2, ensure_ascii=False) if answer.notes else "")
    _show_block("It printed:", answer.output)


def _show_block(title: str, text: str) -> None:
    if text.strip():
        say(f"{title}\n{textwrap.indent(text.rstrip(), '  ')}")
