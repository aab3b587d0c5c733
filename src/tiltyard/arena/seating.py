"""The supervisor's side of one seat: it owns the sandbox that the referee borrows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from tiltyard.arena.launcher import Launcher, Plan
from tiltyard.arena.warm_pool import Parked, WarmPool
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.players.launch import Loan
from tiltyard.referee.game import Stopped
from tiltyard.referee.messages import Offer
from tiltyard.sandbox.base import Sandbox
from tiltyard.sandbox.spec import Autopsy, Runtime


class SeatKeeper:
    """Its public methods are those of `Host`, but for `move_to`, `kill_unless_kept` and `close`."""

    def __init__(self, plan: Plan | None, cores: Sequence[int], launcher: Launcher, pool: WarmPool) -> None:
        self.runtime: Runtime | None = None
        self.peak_memory_mb: float | None = None
        self._plan = plan
        self._cores = cores
        self._launcher = launcher
        self._pool = pool
        self._sandbox: Sandbox | None = None
        self._kept_as_forking: bool | None = None
        # Taken when the sandbox starts, since its folders may be replaced while it runs.
        self._key = ""
        self._asked_for: set[str] = set()

    def start(self) -> Offer:
        assert self._plan is not None
        self._destroy()
        self._key = self._plan.key
        # A restart is always cold, or a failing agent could work through every warm process of its own.
        parked = None if self.runtime else self._take_warm(self._plan)
        self._sandbox = parked.sandbox if parked else self._launcher.start(self._plan, self._cores)
        self.runtime = runtime = parked.runtime if parked else self._plan.runtime
        substitute = runtime.stands_in_for and f"{runtime.python.release} in place of {runtime.stands_in_for}"
        return Offer.of(
            self._sandbox,
            warm=parked is not None,
            forks=parked is not None and parked.forks,
            stays_warm=self._plan.stays_warm,
            withheld=runtime.withheld,
            substitute_python=substitute,
        )

    def autopsy(self, wait_s: float) -> Autopsy:
        if self._sandbox is None:
            return Autopsy(out_of_memory=False, exit_code=None)
        try:
            return self._sandbox.autopsy(wait_s)
        finally:
            self._destroy()

    def provide(self, library: str) -> str:
        assert self._plan is not None
        self._destroy()
        self._asked_for.add(library)
        try:
            self._launcher.require(self._plan.launch, library)
            self._use(self._launcher.runtime_for(self._plan.launch))
        except (PlatformFault, RefusedError) as error:
            self._use(self._plan.runtime)
            self.notice(f"{self._plan.seat.agent.name} cannot have {library}. {error}")
            return str(error)
        return ""

    def step_back(self) -> bool:
        assert self._plan is not None
        self._launcher.require_none(self._plan.launch)
        runtime = self._launcher.runtime_for(self._plan.launch)
        if runtime.python == self._plan.runtime.python:
            return False
        self._use(runtime)
        return True

    def confirm_files(self) -> None:
        assert self._plan is not None
        if not self._launcher.runtimes.is_whole(self._plan.runtime) or self._plan.key != self._key:
            raise PlatformFault("An agent's runtime or files were removed while it was playing.")

    def move_to(self, cores: Sequence[int]) -> None:
        self._cores = cores
        if self._sandbox:
            self._sandbox.move_to(cores)

    def keep(self, forks: bool) -> None:
        self._kept_as_forking = forks

    def notice(self, text: str) -> None:
        self._launcher.on_notice(text)

    def kill_unless_kept(self) -> None:
        if self._sandbox and self._kept_as_forking is None:
            self._measure(self._sandbox)
            self._sandbox.kill()

    def close(self) -> None:
        """Parks the sandbox if the referee vouched for it."""
        plan, sandbox = self._plan, self._sandbox
        if plan and sandbox and self.runtime and self._kept_as_forking is not None:
            self._measure(sandbox)
            digests = frozenset(bundle.digest for bundle in plan.seat.agent.bundles)
            expires_at = time.monotonic() + plan.seat.rules.idle_limit_s
            self._sandbox = None
            self._pool.put(
                Parked(self._key, sandbox, self.runtime, self._kept_as_forking, digests, expires_at)
            )
        self._destroy()

    def _take_warm(self, plan: Plan) -> Parked | None:
        while (plan.stays_warm or plan.seat.snapshot) and (parked := self._pool.take(self._key)):
            try:
                if parked.sandbox.autopsy(0).exit_code is None:
                    parked.sandbox.move_to(self._cores)
                    return parked
            except PlatformFault:
                pass
            parked.sandbox.destroy()
        return None

    def _use(self, runtime: Runtime) -> None:
        """Each library is asked for once in a game. After that its import fails like any other."""
        assert self._plan is not None
        withheld = tuple(name for name in runtime.withheld if name not in self._asked_for)
        self._plan = replace(self._plan, runtime=replace(runtime, withheld=withheld))

    def _measure(self, sandbox: Sandbox) -> None:
        if peak := sandbox.peak_memory_mb():
            self.peak_memory_mb = round(max(peak, self.peak_memory_mb or 0), 1)

    def _destroy(self) -> None:
        if sandbox := self._sandbox:
            self._sandbox = None
            self._measure(sandbox)
            sandbox.destroy()


class LocalHost:
    """The Host of a player that runs in the supervisor's own process."""

    def __init__(self, keeper: SeatKeeper, should_stop: Callable[[], bool]) -> None:
        self.keeper = keeper
        self.autopsy = keeper.autopsy
        self.provide = keeper.provide
        self.step_back = keeper.step_back
        self.confirm_files = keeper.confirm_files
        self.keep = keeper.keep
        self.notice = keeper.notice
        self._should_stop = should_stop

    def start(self) -> Loan:
        return self.keeper.start().accept()

    def tend(self) -> None:
        if self._should_stop():
            raise Stopped
