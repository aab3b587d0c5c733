"""The supervisor: one for each command or worker. It owns the sandboxes, the referees and the warm pool."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from tiltyard.arena.compiled_cache import with_cache
from tiltyard.arena.demand import Demand
from tiltyard.arena.game_cores import GameCores, seat_cores
from tiltyard.arena.launcher import Launcher, Plan
from tiltyard.arena.leases import Lease, Leases, Want
from tiltyard.arena.referees import RefereePool
from tiltyard.arena.seating import LocalHost, SeatKeeper
from tiltyard.arena.shared_cores import SharedCores
from tiltyard.arena.warm_pool import WarmPool
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.games import Colour, get_game
from tiltyard.players.base import EntrantFault, NewGame, Player, Seat
from tiltyard.players.contracts import adapter_for
from tiltyard.players.launch import Launch
from tiltyard.records.events import Event, Loading, Waiting
from tiltyard.records.game import GameRecord
from tiltyard.referee.game import Stopped
from tiltyard.referee.messages import Assignment
from tiltyard.referee.recording import recorded
from tiltyard.referee.spec import GameSpec
from tiltyard.sandbox.backends import open_backend
from tiltyard.sandbox.portability import allowed_cores
from tiltyard.sandbox.spec import Gap, Runtime

_EXPIRY_PERIOD_S = 5
_CLOSING_LIMIT_S = 5


class Supervisor:
    """Safe to use from many threads. Whatever waits for a core raises Stopped if it is told to stop."""

    def __init__(
        self,
        sandbox: str | None = None,
        *,
        cores: int | None = None,
        warm_limit: int = 8,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        self._on_notice = on_notice
        self._noticed: set[str] = set()
        self._closing = threading.Event()
        self._idle = threading.Condition()
        self._busy = 0
        self._referees = RefereePool()
        self.pool = WarmPool(warm_limit)
        self.launcher = Launcher(open_backend(sandbox), self._notice)
        self.leases = Leases(cores)
        self.leases.core_count = min(self.core_count, self.launcher.backend.most_cores or self.core_count)
        self._shared = SharedCores(self.leases)
        threading.Thread(target=self._expire_warm, name="warm-pool", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def sandbox_name(self) -> str:
        return self.launcher.backend.name

    @property
    def gaps(self) -> list[Gap]:
        return list(self.launcher.backend.gaps)

    @property
    def core_count(self) -> int:
        return self.leases.core_count

    def refusal(self, accepted: Collection[str]) -> str:
        """Why strangers' code may not run here, given the gaps that the operator accepts. Empty if it may."""
        known = {name.strip().casefold() for name in accepted}
        gaps = [gap for gap in self.gaps if gap.limit.casefold() not in known]
        if not gaps:
            return ""
        causes = " ".join(f"{gap.cause} {gap.fix}" for gap in gaps)
        names = ", ".join(f'"{gap.limit}"' for gap in gaps)
        return (
            f"Entrants' code does not run here, because the sandbox cannot enforce every limit. {causes} "
            f"To accept the risk instead, set accept_gaps = [{names}]."
        )

    def prepare(self, seat: Seat, game: str, stop: threading.Event | None = None) -> Runtime | None:
        """Builds all that the seat needs. Raises RefusedError if its requirements or its build fail."""
        plan = self._plan(seat, game, self._stopper(stop))
        return plan.runtime if plan else None

    def exact_packages(self, seat: Seat, game: str) -> tuple[str, ...]:
        """The versions that the seat's requirements come to today. Raises as `prepare` does."""
        from tiltyard.sandbox.runtimes.requirements import exact_versions

        launch = adapter_for(seat).describe(seat, game)
        if launch is None or not launch.requirements:
            return ()
        python = self.launcher.runtime_for(replace(launch, requirements=())).python
        return exact_versions(launch.requirements, launch.promised, python)

    def install_requirements(self, seat: Seat, game: str) -> Path | None:
        """Their folder, if the seat has any. Raises as `prepare` does."""
        launch = adapter_for(seat).describe(seat, game)
        if launch is None or not launch.requirements:
            return None
        return self.launcher.runtime_for(launch).layers.get("requirements")

    def capacity(self, spec: GameSpec) -> int:
        """How many such games fit at once."""
        demand = Demand.of(
            spec, [adapter_for(seat).describe(seat, spec.game) for seat in spec.seats.values()]
        )
        if demand.shares_a_core:
            return self._shared.capacity
        return self.leases.capacity(demand.cores + demand.spare, demand.memory_mb)

    def play(
        self,
        spec: GameSpec,
        *,
        on_event: Callable[[Event], None] | None = None,
        stop: threading.Event | None = None,
        background: bool = False,
    ) -> GameRecord:
        """Waits for cores and plays. Our own faults come back as a cancelled game, and are never raised."""
        if spec.rated:
            spec = replace(
                spec, white=replace(spec.white, snapshot=False), black=replace(spec.black, snapshot=False)
            )

        def play(settled: GameSpec, relay: Callable[[Event], None]) -> GameRecord:
            return self._play(settled, relay, on_event is not None, self._stopper(stop), background)

        record = recorded(spec, play, on_event)
        return record.model_copy(update={"sandbox": self.sandbox_name})

    def lease(
        self, cores: int = 1, memory_mb: int = 0, stop: threading.Event | None = None
    ) -> AbstractContextManager[Lease]:
        return self.leases.lease(cores, memory_mb, self._stopper(stop))

    @contextmanager
    def player(
        self, seat: Seat, game: str, stop: threading.Event | None = None, leased: bool = True
    ) -> Iterator[Player]:
        """A player for the caller to question. Unless `leased` is off, it has a core of its own."""
        with self.seated(seat, game, stop, leased) as (player, _):
            yield player

    @contextmanager
    def seated(
        self, seat: Seat, game: str, stop: threading.Event | None = None, leased: bool = True
    ) -> Iterator[tuple[Player, SeatKeeper]]:
        """Like `player`. Afterwards the keeper has the peak memory."""
        with self._host(self._plan(seat, game), stop, leased) as host:
            player = adapter_for(seat).make_player(seat, game, host)
            try:
                yield player, host.keeper
            finally:
                player.end_game()

    def warm(self, seat: Seat, game: str) -> None:
        """Loads an agent that stays warm, while nobody wants the core. A failure is left for the game."""
        is_closing = self._stopper(None)
        with suppress(EntrantFault, PlatformFault, RefusedError, Stopped), ExitStack() as held:
            plan = self._plan(seat, game) if seat.rules.warm else None
            if not plan or not plan.stays_warm or self.pool.holds(plan.key):
                return
            lease = held.enter_context(
                self.leases.lease(1, plan.limits.memory_mb, is_closing, background=True)
            )
            keeper = held.enter_context(self._keeper(plan, lease.cores))
            host = LocalHost(keeper, lambda: is_closing() or self.leases.is_contended())
            player = adapter_for(seat).make_player(seat, game, host)
            held.callback(player.end_game)
            player.new_game(NewGame(game, get_game(game).start_fen, Colour.WHITE, 0))

    def discard_warm(self, digest: str) -> None:
        self.pool.discard(lambda parked: digest in parked.digests)

    def discard_warm_group(self, group: str) -> None:
        self.pool.discard(lambda parked: group in parked.key)

    def close(self) -> None:
        """Stops the games that are running, and leaves no process behind."""
        self._closing.set()
        with self._idle:
            self._idle.wait_for(lambda: not self._busy, _CLOSING_LIMIT_S)
        self._referees.close()
        self.pool.discard(lambda parked: True)
        self.launcher.backend.close()

    def _play(
        self,
        spec: GameSpec,
        relay: Callable[[Event], None],
        wants_events: bool,
        should_stop: Callable[[], bool],
        background: bool,
    ) -> GameRecord:
        plans = {colour: self._plan(seat, spec.game, should_stop) for colour, seat in spec.seats.items()}
        demand = Demand.of(spec, [plan.launch if plan else None for plan in plans.values()])
        if demand.cores > self.core_count:
            self._notice("There is only one core, so agents are suspended off their turn and cannot ponder.")
        with ExitStack() as held:
            by_move = None
            if demand.server_cores and demand.only_waits:
                cores = demand.server_cores
            elif demand.server_cores and len(demand.server_cores) + demand.cores > self.core_count:
                raise PlatformFault("The model server leaves no core for its opponent. Lower its `cores`.")
            elif demand.shares_a_core:
                cores = held.enter_context(self._shared.lease(should_stop)).cores
            else:
                want = Want(
                    demand.cores, gives_way=True, background=background, on_wait=lambda: relay(Waiting())
                )
                held.enter_context(self.leases.reserve(demand.memory_mb, want, should_stop))
                by_move = held.enter_context(closing(GameCores(self.leases, want, should_stop, relay)))
                cores = by_move.take()
            relay(Loading())
            keepers = {
                colour: held.enter_context(self._keeper(plan, seat_cores(cores, colour)))
                for colour, plan in plans.items()
            }
            if by_move:
                by_move.keepers = keepers
            game = get_game(spec.game)
            plugin = (game.file, game.facts) if game.is_plugin else None
            referee = self._referees.take()
            try:
                fields = referee.play(
                    Assignment(
                        spec, plugin, cores, wants_events, by_move is not None, tuple(allowed_cores())
                    ),
                    keepers,
                    by_move,
                    relay,
                    lambda: should_stop() or (background and self.leases.is_contended()),
                )
            except BaseException:
                referee.close()
                raise
            self._referees.put_back(referee)
            for keeper in keepers.values():
                keeper.kill_unless_kept()
        for colour, keeper in keepers.items():
            runtime = keeper.runtime and keeper.runtime.name
            fields["seats"][colour] |= {"runtime": runtime, "peak_memory_mb": keeper.peak_memory_mb}
        return GameRecord.model_validate(fields)

    def _plan(self, seat: Seat, game: str, should_stop: Callable[[], bool] | None = None) -> Plan | None:
        launch = adapter_for(seat).describe(seat, game)
        if launch is None:
            return None
        launch = replace(launch, host_programs=seat.rules.host_programs)
        if launch.source:
            seat, launch = (
                replace(seat, snapshot=False),
                self._built(seat, launch, should_stop or self._stopper(None)),
            )
        plan = Plan(seat, launch, self.launcher.runtime_for(launch))
        return with_cache(plan, self.launcher, self._host) if launch.build_cache else plan

    def _built(self, seat: Seat, launch: Launch, should_stop: Callable[[], bool]) -> Launch:
        from tiltyard.arena.builds import built_folder

        def lease(memory_mb: int) -> AbstractContextManager[Lease]:
            return self.leases.lease(1, memory_mb, should_stop)

        folder = built_folder(seat, launch, self.launcher, lease, should_stop)
        return replace(launch, mounts={str(launch.workdir): folder})

    @contextmanager
    def _host(
        self, plan: Plan | None, stop: threading.Event | None = None, leased: bool = True
    ) -> Iterator[LocalHost]:
        memory_mb = plan.limits.memory_mb if plan else 0
        given = (plan and plan.launch.server_cores) or (() if leased else tuple(allowed_cores()))
        leasing = nullcontext(Lease(given)) if given else self.lease(1, memory_mb, stop)
        with leasing as lease, self._keeper(plan, lease.cores) as keeper:
            yield LocalHost(keeper, self._stopper(stop))

    @contextmanager
    def _keeper(self, plan: Plan | None, cores: Sequence[int]) -> Iterator[SeatKeeper]:
        keeper = SeatKeeper(plan, cores, self.launcher, self.pool)
        with self._idle:
            self._busy += 1
        try:
            yield keeper
        finally:
            keeper.close()
            with self._idle:
                self._busy -= 1
                self._idle.notify_all()

    def _stopper(self, stop: threading.Event | None) -> Callable[[], bool]:
        return lambda: self._closing.is_set() or (stop is not None and stop.is_set())

    def _notice(self, text: str) -> None:
        if self._on_notice and text not in self._noticed:
            self._noticed.add(text)
            self._on_notice(text)

    def _expire_warm(self) -> None:
        while not self._closing.wait(_EXPIRY_PERIOD_S):
            self.pool.expire(time.monotonic())
