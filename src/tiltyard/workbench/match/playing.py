"""A match: two agents, each opening from both sides, several games at once."""

import hashlib
import json
import queue
import random
import threading
import time
from collections.abc import Callable, Container, Generator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from tiltyard.faults import PlatformFault
from tiltyard.games import Colour, Termination
from tiltyard.players.base import Seat
from tiltyard.records.events import Event
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec, deal_from
from tiltyard.rulesets import RuleSet
from tiltyard.scoring.sprt import Sprt
from tiltyard.scoring.tally import first_colour
from tiltyard.work.orders import Play
from tiltyard.work.pool import Pool

# At least this many of a book's openings are read, however short the match.
OPENINGS_READ = 2000
SEED_TAG = "match.seed"
_LOOK_EVERY_S = 1.0


@dataclass(frozen=True)
class Match:
    first: Seat
    second: Seat
    game: str
    rules: RuleSet
    games: int
    openings: Sequence[str]
    seed: int
    test: Sprt | None = None

    def spec(self, number: int) -> GameSpec:
        """Here it depends on the number alone, so a resumed match plays the games that it would have."""
        swapped = first_colour(number) is Colour.BLACK
        return GameSpec(
            game=self.game,
            white=self.second if swapped else self.first,
            black=self.first if swapped else self.second,
            rules=self.rules,
            start_fen=self.opening(number),
            seed=random.Random(f"{self.seed}/{number}").getrandbits(31),
            number=number,
            tags=self.tags,
            deal=deal_from(self.seed, (number - 1) // 2),
        )

    @property
    def is_a_measurement(self) -> bool:
        """Whether it is pointless, and stops, if a side cannot start."""
        return self.test is not None

    @property
    def barriers(self) -> Sequence[int]:
        """No game after one of these numbers begins until all up to it have ended."""
        return (self.games,)

    @property
    def is_settled(self) -> bool:
        """Whether the games that are left could tell nothing more."""
        return False

    @property
    def first_repeat(self) -> int | None:
        """The first game that the same two players have played before, from the same opening."""
        return 2 * len(self.openings) + 1

    @property
    def side_names(self) -> tuple[str, str]:
        return self.first.agent.name, self.second.agent.name

    def add(self, record: GameRecord) -> None:
        """For a kind of match whose later games depend on earlier results."""

    def opening(self, number: int) -> str:
        return self.openings[(number - 1) // 2 % len(self.openings)]

    @cached_property
    def tags(self) -> dict[str, str]:
        """Goes into every record, so that the record file is all that resuming needs."""
        return {
            "match.first": fingerprint(self.first),
            "match.second": fingerprint(self.second),
            "match.game": self.game,
            "match.rules": digest(self.rules.model_dump(mode="json")),
            SEED_TAG: str(self.seed),
            "match.openings": digest(list(self.openings[:OPENINGS_READ])),
            "match.snapshot": "yes" if self.first.snapshot else "no",
            "match.test": digest(asdict(self.test)) if self.test else "none",
        }


def fingerprint(seat: Seat) -> str:
    """Names what plays, whatever it is called and wherever it is kept."""
    agent = seat.agent
    bundles = [bundle and bundle.digest for bundle in (agent.code, agent.data)]
    return digest([agent.contract, bundles, agent.options, *([agent.parameters] if agent.parameters else [])])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def prepare(pool: Pool, match: Match) -> int:
    """Builds what the agents need, before any clock runs. Returns how many games fit at once."""
    for seat in (match.first, match.second):
        pool.prepare(seat, match.game)
    return pool.capacity(Play(match.spec(1)))


def play_games(
    pool: Pool,
    match: Match,
    *,
    concurrency: int | None,
    stop: threading.Event,
    played: Container[int] = (),
    on_event: Callable[[Event], None] | None = None,
    last: int | None = None,
) -> Generator[GameRecord, None, None]:
    """Yields each game as it ends. Closing the iterator sets `stop`, and waits for the games to stop.

    A cancelled game is played again. If that is cancelled too it is yielded, and no further game begins.
    Without a `concurrency`, as many run at once as the pool has room for, which may grow.
    """
    numbers = (number for number in range(1, (last or match.games) + 1) if number not in played)
    taking = threading.Lock()
    broken = threading.Event()

    def room() -> int:
        return min(concurrency or pool.capacity(Play(match.spec(1))), match.games)

    finished: queue.Queue[GameRecord | Exception | None] = queue.Queue(2 * room())

    def take() -> int | None:
        with taking:
            return None if stop.is_set() or broken.is_set() else next(numbers, None)

    def work() -> None:
        try:
            while number := take():
                record = pool.play(match.spec(number), on_event=on_event, stop=stop)
                if record.termination is Termination.CANCELLED and not stop.is_set():
                    record = pool.play(match.spec(number), on_event=on_event, stop=stop)
                if record.termination is Termination.CANCELLED:
                    broken.set()
                finished.put(record)
        except Exception as error:
            finished.put(error)
        finally:
            finished.put(None)

    working = hired = 0
    looked_at = -_LOOK_EVERY_S

    def hire() -> None:
        nonlocal working, hired, looked_at
        if time.monotonic() < looked_at + _LOOK_EVERY_S or broken.is_set():
            return
        looked_at = time.monotonic()
        try:
            wanted = room()
        except PlatformFault:
            if not hired:
                raise
            # A cluster that is lost shows in the games that were on it.
            return
        for _ in range(wanted - hired):
            threading.Thread(target=work, name="match", daemon=True).start()
            working, hired = working + 1, hired + 1

    try:
        hire()
        while working:
            outcome = _wait_for(finished, hire)
            if outcome is None:
                working -= 1
            elif isinstance(outcome, Exception):
                raise outcome
            # Ctrl-C may reach the agents too, so a game that ends after it proves nothing.
            elif not stop.is_set() and outcome.termination is not Termination.STOPPED:
                yield outcome
    finally:
        if working:
            stop.set()
        while working:
            working -= _wait_for(finished) is None


def _wait_for(
    finished: "queue.Queue[GameRecord | Exception | None]", meanwhile: Callable[[], None] = lambda: None
) -> GameRecord | Exception | None:
    """Windows delivers Ctrl-C only between waits."""
    while True:
        meanwhile()
        try:
            return finished.get(timeout=0.1)
        except queue.Empty:
            continue
