"""One game: whose turn it is, what each move costs, and what follows when an agent fails."""

import random
import time
from collections.abc import Callable
from contextlib import suppress

from tiltyard.faults import PlatformFault
from tiltyard.files import MB, format_size, printable
from tiltyard.games import Colour, Ending, Termination, get_game
from tiltyard.games.base import MOST_PLIES
from tiltyard.games.picture import Shown
from tiltyard.players.base import EntrantFault, NewGame, Player, Reply, Request, Seat
from tiltyard.records.events import Event, Failed, Moved, Started
from tiltyard.records.game import Failure, MoveRecord, Notes
from tiltyard.referee import verdicts
from tiltyard.referee.clock import Clock
from tiltyard.referee.scoresheet import STOPPED, Fields, Scoresheet, cancelled
from tiltyard.referee.spec import GameSpec

_PACING_SLICE_S = 0.025
_LAST_OUTPUT = 4096
_MOST_SHOWN_BYTES = 16 * MB
_MAY_BE_THE_GAMES = (Termination.CRASH, Termination.FLAG, Termination.MOVE_TIMEOUT)
_PROBE_S = 0.5
# A seat's restarts in one game are off the clock for this many times its `init_limit_s` in all.
RESTART_ALLOWANCE = 2


class Stopped(Exception):
    """Raised by `tend`, when the game is no longer wanted."""


class Cores:
    """What the game runs on. These are its own from start to end; others are shared by the move."""

    # The game has none, or other work waits for them.
    must_queue = False

    def take_cores(self) -> None:
        """Waits in line for them, off the clock, with both agents suspended."""

    def release_cores(self) -> None:
        """Until they are taken again."""

    def begin_practice(self, colour: Colour) -> None:
        """Lets a suspended agent run on a core that nobody wants, for as long as there is one."""

    def end_practice(self, colour: Colour) -> None:
        """It is suspended again, on the game's own core."""


class _Over(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class _Side:
    def __init__(self, colour: Colour, seat: Seat, player: Player, core_each: bool) -> None:
        rules = seat.rules
        self.colour, self.seat, self.player = colour, seat, player
        self.other = colour.other
        self.clock = Clock(rules)
        # Whether it may run during the opponent's turn.
        self.ponders = rules.ponder and core_each
        # Whether it may run then on a spare core.
        self.practises = rules.ponder and not core_each and player.practises
        self.attempts = 1 if player.retries_itself else rules.move_attempts
        self.restarts_left_s: float = RESTART_ALLOWANCE * rules.init_limit_s
        self.failed_last = False
        self.spent_s: float = 0


class Referee:
    def __init__(
        self,
        spec: GameSpec,
        players: dict[Colour, Player],
        *,
        core_each: bool,
        tend: Callable[[], None],
        on_event: Callable[[Event], None] | None = None,
        cores: Cores | None = None,
    ) -> None:
        self._spec = spec
        self._players = players
        self._core_each = core_each
        self._tend = tend
        self._cores = cores or Cores()
        self._on_event = on_event
        self._sides = {
            colour: _Side(colour, seat, players[colour], core_each) for colour, seat in spec.seats.items()
        }
        self._game = game = get_game(spec.game)
        self._is_plugin = game.is_plugin
        self._ply_cap = (
            min(spec.rules.ply_cap or MOST_PLIES, MOST_PLIES) if game.is_plugin else spec.rules.ply_cap
        )
        self._shown_size = 0
        self._may_probe = game.is_plugin and game.gives_state
        self._draws = spec.rules.draws
        self._history: list[str] = []
        self._sheet = Scoresheet(spec)
        self._random = random.Random(spec.seed)

    def play(self) -> Fields:
        try:
            self._position = self._game.start(self._spec.start_fen, self._spec.deal or 0)
            self._fen, self._sheet.start = self._position.fen(), self._position.shown()
            self._check_ending()
            self._start()
            while True:
                self._take_turn(self._sides[self._position.turn])
                self._check_ending()
        except _Over as over:
            ending = over.ending
            with suppress(PlatformFault, Stopped):
                for player in self._players.values():
                    player.leave()
        except Stopped:
            ending = STOPPED
        except PlatformFault as fault:
            ending = cancelled(fault)
        return self._sheet.fields(ending, self._players)

    def _check_ending(self) -> None:
        if ending := self._position.ending(self._draws):
            self._sheet.scores = self._position.scores
            raise _Over(ending)
        if len(self._history) == self._ply_cap:
            raise _Over(verdicts.at_ply_cap(self._position, self._spec.rules, len(self._history)))

    def _start(self) -> None:
        """On one core the agents load in turn, since two that compile at once could both miss the limit."""
        if self._core_each:
            for player in self._players.values():
                player.launch()
        failures = []
        for side in self._sides.values():
            setup = NewGame(self._spec.game, self._sheet.start_fen, side.colour, self._random.getrandbits(48))
            try:
                side.player.launch()
                side.player.new_game(setup)
                side.player.take_output()
            except EntrantFault as fault:
                failures.append(self._note_failure(side, fault, when=" while starting"))
            if not side.ponders:
                side.player.suspend()
        if failures:
            raise _Over(verdicts.BOTH_FAILED_TO_START if len(failures) == 2 else verdicts.loss(failures[0]))
        self._emit(Started(self._fen, self._clocks(), self._sheet.start))

    def _take_turn(self, side: _Side) -> None:
        self._tend()
        side.spent_s = 0
        if self._cores.must_queue:
            self._queue_for_cores()
        if side.practises:
            self._cores.end_practice(side.colour)
        if (waiting := self._sides[side.other]).practises:
            self._cores.begin_practice(waiting.colour)
        if not side.ponders:
            side.player.resume()
        try:
            reply, substituted = self._ask(side), False
        except EntrantFault as fault:
            reply, substituted = self._try_again(side, fault)
        if not side.ponders:
            side.player.suspend()
        assert reply.move is not None
        if output := side.player.take_output():
            output = self._sheet.allowed(side.colour, output)
        if side.seat.thinking_s and side.player.paced:
            self._pace(side, side.seat.thinking_s)
        side.clock.add_increment()
        move: dict[str, object] = {
            "uci": reply.move,
            "ms": int(side.spent_s * 1_000_000 + 0.5) / 1000,
            "clock_ms": side.clock.left_ms,
            "substituted": substituted,
            "output": output or (self._sheet.failures[-1].output if substituted else ""),
            "notes": reply.notes,
        }
        self._position.push(reply.move)
        self._fen = self._position.fen()
        if self._is_plugin:
            move |= {"seat": side.colour.seat, "shown": self._show()}
        self._history.append(reply.move)
        self._sheet.moves.append(move)
        if self._on_event:
            record = MoveRecord.model_validate(move)
            self._on_event(Moved(len(self._history), side.colour, record, self._fen, self._clocks()))

    def _show(self) -> Shown | None:
        shown = self._position.shown()
        self._shown_size += len(shown.model_dump_json(exclude_defaults=True)) if shown else 0
        if self._shown_size > _MOST_SHOWN_BYTES:
            cause = f"its views and pictures come to more than {format_size(_MOST_SHOWN_BYTES)} in one game"
            raise PlatformFault(f"{self._game.file.label}: {cause}.")
        return shown

    def _queue_for_cores(self) -> None:
        pondering = [side.player for side in self._sides.values() if side.ponders]
        for player in pondering:
            player.suspend()
        self._cores.take_cores()
        for player in pondering:
            player.resume()

    def _try_again(self, side: _Side, fault: EntrantFault) -> tuple[Reply, bool]:
        """After a first attempt has failed. Gives a move, and whether it is a substitute."""
        rules = side.seat.rules
        for attempts_left in reversed(range(side.attempts)):
            side.failed_last = True
            goes_on = bool(attempts_left) or rules.failed_move == "substitute"
            failure = self._note_failure(side, fault, goes_on=goes_on)
            if attempts_left:
                try:
                    return self._ask(side), False
                except EntrantFault as next_fault:
                    fault = next_fault
        if rules.failed_move == "substitute":
            return Reply(self._substitute()), True
        if rules.failed_move == "resign":
            raise _Over(verdicts.resignation(failure))
        raise _Over(self._unless_both_failed(failure, verdicts.loss(failure)))

    def _recover(self, side: _Side) -> None:
        """Off the clock while the seat's allowance lasts. Then on it, and with no clock not at all."""
        side.failed_last = False
        self._spend_allowance(side)
        rules = side.seat.rules
        limit_s = min(rules.init_limit_s, side.restarts_left_s + (side.clock.left_s if rules.clock else 0))
        side.player.restart_limit_s = limit_s
        try:
            side.player.recover()
        except EntrantFault as fault:
            if fault.kind is Termination.INIT_TIMEOUT and limit_s < rules.init_limit_s:
                self._exhaust(side)
            raise _Over(verdicts.loss(self._note_failure(side, fault, when=" while restarting"))) from None
        self._spend_allowance(side)

    def _spend_allowance(self, side: _Side) -> None:
        over_s = side.player.take_delay_s() - side.restarts_left_s
        side.restarts_left_s = max(0, -over_s)
        if over_s > 0 and side.seat.rules.clock is None:
            self._exhaust(side)
        self._charge(side, max(0, over_s))

    def _exhaust(self, side: _Side) -> None:
        if side.seat.rules.clock:
            self._flag(side)
        allowance_s = RESTART_ALLOWANCE * side.seat.rules.init_limit_s
        fault = EntrantFault(Termination.INIT_TIMEOUT, f"used up its {allowance_s:g} s for restarts")
        raise _Over(verdicts.loss(self._note_failure(side, fault)))

    def _ask(self, side: _Side) -> Reply:
        if side.failed_last:
            self._recover(side)
        clock = side.clock
        # Keywords would take three times as long.
        request = Request(
            self._position.view(side.colour) if self._is_plugin else self._fen,
            side.colour,
            self._history,
            clock.left_ms,
            self._sides[side.other].clock.left_ms,
            clock.increment_ms,
            side.seat.thinking_s,
            clock.limit_s,
            self._position,
        )
        began = time.perf_counter()
        try:
            reply = side.player.move(request)
        except EntrantFault as fault:
            charged_s = time.perf_counter() - began if fault.charged_s is None else fault.charged_s
            if fault.kind is Termination.MOVE_TIMEOUT and request.limit_s >= clock.left_s:
                self._flag(side)
            self._charge(side, charged_s)
            if fault.kind is Termination.MOVE_TIMEOUT and not side.player.retries_itself:
                fault.reason = f"did not move within {request.limit_s:g} s"
            raise
        self._charge(side, time.perf_counter() - began if reply.charged_s is None else reply.charged_s)
        if reply.move is None:
            resigned = EntrantFault(Termination.RESIGNATION, "resigned", reply.notes)
            raise _Over(verdicts.loss(self._note_failure(side, resigned)))
        if not self._position.is_legal(reply.move):
            # The move that it tried may show what it holds.
            if self._game.facts.secret:
                notes: Notes = {"tried": [printable(reply.move)[:200]]}
                raise EntrantFault(Termination.ILLEGAL_MOVE, "played an illegal move", notes)
            raise EntrantFault(Termination.ILLEGAL_MOVE, describe_illegal(reply.move), reply.notes)
        return reply

    def _charge(self, side: _Side, seconds: float) -> None:
        if seconds > side.clock.left_s:
            self._flag(side)
        side.clock.charge(seconds)
        side.spent_s += seconds

    def _pace(self, side: _Side, thinking_s: float) -> None:
        owed_s = max(0, thinking_s - side.spent_s)
        until = time.perf_counter() + min(owed_s, side.clock.left_s)
        if owed_s and not any(either.ponders for either in self._sides.values()):
            self._cores.release_cores()
        while (left_s := until - time.perf_counter()) > 0:
            time.sleep(min(left_s, _PACING_SLICE_S))
            self._tend()
        self._charge(side, owed_s)

    def _flag(self, side: _Side) -> None:
        side.clock.run_out()
        failure = self._note_failure(side, EntrantFault(Termination.FLAG, "ran out of time"))
        ending = verdicts.flag(failure, self._position, side.seat.rules)
        raise _Over(self._unless_both_failed(failure, ending))

    def _unless_both_failed(self, failure: Failure, ending: Ending) -> Ending:
        opponent = self._sides[failure.colour.other]
        if opponent.seat.rules.failed_move == "lose" and opponent.player.is_dead():
            opponent.player.confirm_death()
            return verdicts.both_failed(failure, self._game.facts)
        return ending

    def _substitute(self) -> str:
        moves = sorted(self._position.legal_moves())
        return self._random.choice([move for move in moves if self._position.is_capture(move)] or moves)

    def _note_failure(
        self, side: _Side, fault: EntrantFault, when: str = "", goes_on: bool = False
    ) -> Failure:
        if fault.kind is Termination.INIT_TIMEOUT:
            when = ""
        if self._may_probe and fault.kind in _MAY_BE_THE_GAMES:
            self._probe_game()
        words = side.player.last_words()
        recent = side.player.take_output() + words
        if goes_on:
            output = self._sheet.allowed(side.colour, recent)
        else:
            output = self._sheet.last_words(side.colour, side.player.all_output()[-_LAST_OUTPUT:] + words)
        failure = Failure(
            colour=side.colour,
            kind=fault.kind,
            ply=len(self._history),
            fen=self._fen,
            reason=f"{self._game.facts.label(side.colour)} {fault.reason}{when}.",
            output=output,
            notes=fault.notes,
        )
        self._sheet.failures.append(failure)
        self._emit(Failed(failure))
        return failure

    def _probe_game(self) -> None:
        """The agent may have met a fault of the game's in its own search. Its word is not taken for that."""
        from tiltyard.games.checking import probe

        self._may_probe = False
        probe(self._game, self._position, _PROBE_S)

    def _clocks(self) -> dict[Colour, int | None]:
        return {colour: side.clock.left_ms for colour, side in self._sides.items()}

    def _emit(self, event: Event) -> None:
        if self._on_event:
            self._on_event(event)


def describe_illegal(move: str) -> str:
    return f"played the illegal move {printable(move)[:20]!r}" if move else "returned an empty move"
