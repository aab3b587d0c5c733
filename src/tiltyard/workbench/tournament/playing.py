"""A competition between local agents. Its file of game records is all that resuming needs:
pairings follow from results, so they are simply worked out again."""

import hashlib
import random
import threading
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from tiltyard.competitions import local, steps
from tiltyard.competitions.gauntlet import leg_of
from tiltyard.competitions.knockout import armageddon_rules
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import HOUSE_KINDS, Gauntlet, Knockout
from tiltyard.competitions.state import Competitor, Fixture, Pairing, State
from tiltyard.faults import InputError, PlatformFault
from tiltyard.games import Colour, Termination
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import Seat
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec, deal_from
from tiltyard.work.pool import Pool
from tiltyard.workbench.match.playing import fingerprint

_SETTINGS_TAG, _GAME_TAG = "tournament.settings", "tournament.game"
# Windows delivers Ctrl-C only between waits.
_POLL_S = 0.1


@dataclass(frozen=True)
class Participant:
    seat: Seat
    submitted: datetime | None = None
    # Its name among a gauntlet's opponents, if it is one.
    opponent: str = ""


class Tournament:
    def __init__(self, plan: Plan, participants: Sequence[Participant], records: Path) -> None:
        """Participants are seeded in the order given."""
        self.plan = plan
        self.state = State({})
        self._records = records
        self._seats: dict[int, Seat] = {}
        for each in participants:
            self._enter(each.seat, each.submitted, each.opponent)
        kinds = {kind for stage in plan.stages for kind in stage.fixed_agents if kind in HOUSE_KINDS}
        for kind in sorted(kinds - {each.opponent for each in participants}):
            self._enter(Seat(house_agent(kind), plan.rules), None, house=kind)
        settings = plan.model_dump_json(include={"game", "rules", "openings", "seed", "stages"})
        settings += plan.played.key if plan.played.is_plugin else ""
        settings += "".join(fingerprint(seat) for seat in self._seats.values())
        self._settings = hashlib.sha256(settings.encode()).hexdigest()[:16]
        self._recorded = self._read_records()
        self._numbers_taken = {record.number for record in self._recorded.values()}
        self._games_begun = 0

    @property
    def games_recorded(self) -> int:
        return len(self._recorded)

    def run(self, pool: Pool, concurrency: int, on_game: Callable[[GameRecord], object]) -> None:
        """Plays to the end. Raises PlatformFault if a game has to be postponed."""
        stop = threading.Event()
        running: dict[Future[GameRecord], Fixture] = {}
        last_fault = ""
        with ThreadPoolExecutor(concurrency) as threads:
            try:
                while not isinstance(step := local.advance(self.plan, self.state, _now()), steps.Finished):
                    if isinstance(step, steps.Play):
                        for pairing, fixture in step.games:
                            spec = self._spec(pairing, fixture)
                            if not self._recall(spec, fixture):
                                running[threads.submit(pool.play, spec, stop=stop)] = fixture
                    elif running:
                        for future in _first_to_end(running, step.until):
                            last_fault = self._record(running.pop(future), future.result()) or last_fault
                            on_game(future.result())
                    elif step.until:
                        time.sleep(_POLL_S)
                    else:
                        raise PlatformFault(
                            f"A game was cancelled {self.plan.attempts} times: {last_fault} "
                            "Finished games are saved. Put it right, then run this again with --resume."
                        )
            finally:
                stop.set()
                threads.shutdown(cancel_futures=True)

    def _enter(self, seat: Seat, submitted: datetime | None, house: str = "") -> None:
        number = len(self._seats) + 1
        taken = {each.name for each in self.state.competitors.values()}
        name = f"{seat.agent.name} ({number})" if seat.agent.name in taken else seat.agent.name
        self._seats[number] = replace(seat, agent=seat.agent.model_copy(update={"name": name}))
        self.state.competitors[number] = Competitor(number, name, number, submitted, house=house)

    def _read_records(self) -> dict[str, GameRecord]:
        recorded = {}
        for record in jsonl.scan(self._records) if self._records.exists() else ():
            if record.tags.get(_SETTINGS_TAG) != self._settings:
                raise InputError(
                    f"{self._records} was played with other agents or settings, or in another order. "
                    "Give the same ones to resume, or choose another folder with --out."
                )
            recorded[record.tags[_GAME_TAG]] = record.model_copy(update={"moves": [], "seats": {}})
        return recorded

    def _spec(self, pairing: Pairing, fixture: Fixture) -> GameSpec:
        index = len(self.state.stages) - 1
        stage = self.plan.stages[index]
        current, board = next(
            (each, at)
            for each in self.state.stages[-1].unsettled
            for at, other in enumerate(each.pairings, 1)
            if other is pairing
        )
        key = (
            f"{len(self.state.stages)}.{current.number}.{fixture.white}-{fixture.black}"
            f"{'.armageddon' if fixture.armageddon else ''}"
        )
        white, black = self._seats[fixture.white], self._seats[fixture.black]
        if fixture.armageddon and isinstance(stage, Knockout):
            white_rules, black_rules = armageddon_rules(stage, self.plan.rules)
            white, black = replace(white, rules=white_rules), replace(black, rules=black_rules)
        if key in self._recorded:
            fixture.id = self._recorded[key].number
        elif not fixture.id:
            fixture.id = self._next_number()
        seed = random.Random(f"{self.plan.seed} {key}").getrandbits(31)
        deal = deal_from(self.plan.seed, len(self.state.stages), current.number, board, fixture.armageddon)
        if isinstance(stage, Gauntlet):
            opponent = self.state.competitors[pairing.second or 0].house
            colour = Colour.WHITE if fixture.white == pairing.first else Colour.BLACK
            leg = leg_of(self.plan, index, opponent, current.number, colour, str(self.plan.seed))
            seed, deal = leg.seed, leg.deal
        return GameSpec(
            game=self.plan.played.key,
            white=white,
            black=black,
            rules=self.plan.rules,
            start_fen=fixture.opening,
            seed=seed,
            deal=deal,
            number=fixture.id,
            tags={
                "event": f"{self.plan.name}: {stage.title}",
                "round": f"{current.number}.{board}",
                _SETTINGS_TAG: self._settings,
                _GAME_TAG: key,
            },
        )

    def _next_number(self) -> int:
        self._games_begun += 1
        while self._games_begun in self._numbers_taken:
            self._games_begun += 1
        return self._games_begun

    def _recall(self, spec: GameSpec, fixture: Fixture) -> bool:
        record = self._recorded.get(spec.tags[_GAME_TAG])
        if record is not None:
            fixture.game = record.number
            local.finish(fixture, record.result)
        return record is not None

    def _record(self, fixture: Fixture, record: GameRecord) -> str:
        """Returns the reason, if the game was cancelled."""
        if record.termination in (Termination.CANCELLED, Termination.STOPPED):
            local.cancel(fixture, _now())
            return record.reason
        jsonl.append(self._records, record)
        fixture.game = record.number
        local.finish(fixture, record.result)
        return ""


def _first_to_end(running: Collection[Future[GameRecord]], until: datetime | None) -> set[Future[GameRecord]]:
    while not (done := wait(running, _POLL_S, FIRST_COMPLETED).done) and not (until and _now() >= until):
        pass
    return done


def _now() -> datetime:
    return datetime.now(UTC)
