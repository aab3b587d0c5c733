"""Validation: runs an agent as its competition would, and reports each problem with its fix."""

import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from tiltyard.arena.advice import advise
from tiltyard.arena.asking import first_request
from tiltyard.arena.builds import BuildError
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.files import MB
from tiltyard.games import Colour, Termination, get_game
from tiltyard.intake.agent import Agent, Problem
from tiltyard.intake.resolve import house_agent, require_plays
from tiltyard.players.base import EntrantFault, NewGame, Player, Seat
from tiltyard.players.mishap import Mishap
from tiltyard.players.python_advice import for_missing_import
from tiltyard.records.game import Failure, GameRecord
from tiltyard.referee.game import Stopped, describe_illegal
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import RuleSet
from tiltyard.sandbox.spec import Runtime

_CLOSE_TO_LIMIT = 0.8
_WARM_GAME_PLIES = 12
_KEEP_NO_GAME = (
    "One process plays game after game, with either colour, and is not told when a new one begins. "
    "Work from the position that get_move is given, and keep nothing of a game in the state."
)
_THREADING = {"threading", "_thread", "multiprocessing", "concurrent"}
_REMOVED_IN_3_12 = {"asynchat", "asyncore", "distutils", "imp", "smtpd"}


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    limit: float | None
    unit: str

    def __str__(self) -> str:
        value = f"{self.value:.3f}" if self.unit == "s" else f"{self.value:.0f}"
        return f"{value} {self.unit}" + (f" of {self.limit:g} {self.unit}" if self.limit else "")


@dataclass
class CheckReport:
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    # The agent's own output, untouched: the first and last 4 KB of each run.
    log: str = ""
    requirements_mb: float = 0
    games: list[GameRecord] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.problems


def check_agent(
    supervisor: Supervisor,
    agent: Agent,
    rules: RuleSet,
    game: str,
    on_progress: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
    profile: bool = False,
) -> CheckReport:
    """Raises PlatformFault if the fault is ours, which says nothing about the agent."""
    # The first failure is enough, and a process that an earlier game warmed would hide the start-up.
    seat = Seat(
        agent,
        rules.changed(failed_move="lose", move_attempts=1),
        warm_group=uuid.uuid4().hex,
        profile=profile,
    )
    try:
        return _Check(supervisor, seat, game, on_progress or (lambda text: None), stop).run()
    except Stopped:
        raise PlatformFault("The check was stopped.") from None
    finally:
        supervisor.discard_warm_group(seat.warm_group)


@dataclass
class _Check:
    supervisor: Supervisor
    seat: Seat
    game: str
    progress: Callable[[str], None]
    stop: threading.Event | None
    report: CheckReport = field(default_factory=CheckReport)
    init_times_s: list[float] = field(default_factory=list)
    move_times_s: list[float] = field(default_factory=list)
    clocks_used_s: list[float] = field(default_factory=list)
    peaks_mb: list[float] = field(default_factory=list)

    def run(self) -> CheckReport:
        report = self.report
        report.warnings += [*self.seat.agent.warnings, *_frozen_threads(self.seat)]
        self.progress("Preparing the runtime" if self.seat.agent.terms.python else "Building")
        try:
            require_plays(self.seat.agent, get_game(self.game))
            runtime = self.supervisor.prepare(self.seat, self.game, self.stop)
        except InputError as error:
            report.problems.append(Problem(text=str(error)))
            return report
        except BuildError as error:
            report.problems.append(Problem(text=error.cause, fix=error.fix))
            report.log = error.log
            return report
        except RefusedError as error:
            report.problems.append(Problem(text=str(error), fix="Name only packages that have wheels."))
            return report
        if runtime:
            report.requirements_mb = runtime.requirements_bytes / MB
            report.warnings += _lacking_imports(self.seat, runtime)
        if self.seat.agent.terms.check == "games":
            self._play_house()
        else:
            self._ask_positions()
            if report.passed and self.seat.rules.warm:
                self._play_warm()
            if report.passed and self.seat.profile:
                # A few positions say little of where a whole game's time goes.
                self._play(self.seat, Colour.WHITE, self.seat.rules)
        self._measure()
        return report

    def _play_house(self) -> None:
        for colour in Colour:
            record = self._play(self.seat, colour, self.seat.rules)
            output = record.seats[colour].output
            # A failure's own output may end in more, such as what an engine was last told.
            said = record.failures[0].output if record.failures else ""
            self.report.log += said if said.startswith(output) else output
            if record.failures:
                failure = record.failures[0]
                self.report.problems.append(self._problem(failure.kind, _described(failure)))
                return

    def _play_warm(self) -> None:
        """One process plays game after game. The published check asks only for the positions, so a failure
        that a fresh process has too is a warning."""
        short = self.seat.rules.changed(
            ply_cap=min(_WARM_GAME_PLIES, self.seat.rules.ply_cap or _WARM_GAME_PLIES)
        )
        for colour in Colour:
            record = self._play(self.seat, colour, short)
            if not record.failures:
                continue
            self.report.log += record.seats[colour].output
            failure = record.failures[0]
            fresh = replace(self.seat, rules=self.seat.rules.changed(warm=False))
            if self._play(fresh, colour, short).failures:
                self.report.warnings.append(self._problem(failure.kind, _described(failure)))
            else:
                text = (
                    f"It breaks in a later game, though a fresh process plays it well. {_described(failure)}"
                )
                self.report.problems.append(Problem(text=text, fix=_KEEP_NO_GAME))
            return

    def _play(self, seat: Seat, colour: Colour, rules: RuleSet) -> GameRecord:
        house = Seat(house_agent("random"), seat.rules.changed(warm=False))
        self.progress(f"Playing {house.agent.name} as {get_game(self.game).facts.label(colour)}")
        seats = (seat, house) if colour is Colour.WHITE else (house, seat)
        spec = GameSpec(self.game, *seats, rules, number=len(self.report.games) + 1)
        record = self.supervisor.play(spec, stop=self.stop)
        is_ours = any(failure.colour is not colour for failure in record.failures)
        if is_ours or record.termination in (Termination.CANCELLED, Termination.STOPPED):
            raise PlatformFault(record.reason)
        played = record.seats[colour]
        self.init_times_s += [played.init_ms / 1000] if played.init_ms is not None else []
        self.peaks_mb += [played.peak_memory_mb] if played.peak_memory_mb else []
        moves = [move for move, by in zip(record.moves, record.movers(), strict=True) if by is colour]
        self.move_times_s += [move.ms / 1000 for move in moves]
        if clock := seat.rules.clock:
            self.clocks_used_s += [
                max(0, clock.base_s + clock.increment_s - (move.clock_ms or 0) / 1000) for move in moves
            ]
        self.report.games.append(record)
        return record

    def _ask_positions(self) -> None:
        game = get_game(self.game)
        with self.supervisor.seated(self.seat, self.game, self.stop) as (player, keeper):
            where, failed = "while starting", None
            try:
                self.progress("Loading")
                player.new_game(NewGame(self.game, game.start_fen, Colour.WHITE, 0))
                for number, fen in enumerate(game.check_fens, 1):
                    self.progress(f"Asking for a move in position {number} of {len(game.check_fens)}")
                    where = f"in {fen}" if fen else "at the start"
                    self._ask(player, fen)
            except EntrantFault as fault:
                failed = (fault.kind, f"The agent {fault.reason} {where}")
            self.init_times_s += [player.init_s] if player.init_s is not None else []
            self.report.log = player.all_output()
            self.report.problems += [self._problem(*failed)] if failed else []
        self.peaks_mb += [keeper.peak_memory_mb] if keeper.peak_memory_mb else []

    def _ask(self, player: Player, fen: str) -> None:
        position = get_game(self.game).start(fen)
        reply = player.move(first_request(position, self.seat.rules))
        self.move_times_s.append(reply.charged_s or 0)
        if reply.move is None or not position.is_legal(reply.move):
            raise EntrantFault(Termination.ILLEGAL_MOVE, describe_illegal(reply.move or ""))

    def _problem(self, kind: Termination, text: str) -> Problem:
        """The log must be in the report by now: the advice reads the traceback."""
        return Problem(text=text, fix=advise(Mishap(self.seat, self.game, kind, text, self.report.log)))

    def _measure(self) -> None:
        rules = self.seat.rules
        for name, values, limit, unit in (
            ("Start-up", self.init_times_s, rules.init_limit_s, "s"),
            ("Peak memory", self.peaks_mb, rules.memory_mb, "MB"),
            ("Slowest move", self.move_times_s, rules.move_limit_s, "s"),
        ):
            if values:
                self.report.measures.append(measure := Measure(name, max(values), limit, unit))
                if self.report.passed and limit and measure.value > _CLOSE_TO_LIMIT * limit:
                    text = f"{name} is close to its limit: {measure}."
                    self.report.warnings.append(Problem(text=text, fix="Leave room for a slower machine."))
        if rules.clock and self.clocks_used_s:
            # Using most of a clock is what it is for, so this is never warned of.
            self.report.measures.append(
                Measure("Clock used", max(self.clocks_used_s), rules.clock.base_s, "s")
            )


def _frozen_threads(seat: Seat) -> Iterator[Problem]:
    if not seat.rules.ponder and (used := sorted(_THREADING & set(seat.agent.imports))):
        text = (
            f"The source imports {used[0]}. Under the {seat.rules.name} rules, background threads and "
            "processes are frozen during the opponent's turn, so pondering gains nothing."
        )
        yield Problem(text=text, fix="Do all the thinking while it is your move.")


def _described(failure: Failure) -> str:
    return failure.reason + (f" It was at ply {failure.ply}, in {failure.fen}" if failure.ply else "")


def _lacking_imports(seat: Seat, runtime: Runtime) -> Iterator[Problem]:
    known = {path.name.partition(".")[0] for layer in runtime.layers.values() for path in layer.iterdir()}
    known |= {*runtime.withheld, *sys.stdlib_module_names, *_REMOVED_IN_3_12}
    if runtime.python.version >= (3, 12):
        known -= _REMOVED_IN_3_12
    for name in sorted(set(seat.agent.imports) - known):
        text = f"The source imports {name}, which the runtime does not have."
        yield Problem(text=text, fix=for_missing_import(seat, name))
