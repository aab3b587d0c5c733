"""Whether this worker is fit to play. One that is not takes no work that needs a core, and tests itself."""

import logging
import os
import tempfile
import time

from django.conf import settings

from tiltyard.arena.health import play_trial
from tiltyard.faults import PlatformFault
from tiltyard.files import MB
from tiltyard.league.jobs.context import stopping, supervisor, this_worker

log = logging.getLogger(__name__)
_FIRST_REST_S, _LONGEST_REST_S = 2, 600
_CHECKING = "It is checking its machine."


def check_machine() -> None:
    """`tiltyard doctor`'s trial game, room for a bundle, and the site's storage. Raises PlatformFault."""
    from tiltyard.league.entries.bundles import local_store, require_storage

    folder = local_store().root
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            os.write(probe.fileno(), bytes(MB))
            os.write(probe.fileno(), b"\0")
    except OSError as error:
        raise PlatformFault(f"Cannot write to {folder}: {error.strerror}.") from None
    require_storage()
    play_trial(supervisor(for_entrants=False))


class Fitness:
    def __init__(self, *, checked: bool) -> None:
        self._problem = "" if checked else _CHECKING
        self._rest_s = 0.0
        self._check_at = 0.0

    @property
    def problem(self) -> str:
        """Empty if it is fit."""
        faults = this_worker.faults_in_a_row
        if not self._problem and len(faults) >= settings.SITE.workers.faults_in_a_row:
            return f"{len(faults)} games in a row had a platform fault. The last: {faults[-1]}"
        return self._problem

    def tend(self) -> None:
        if self.problem and not self._problem:
            self._withdraw(self.problem)
        if not self._problem or time.monotonic() < self._check_at:
            return
        try:
            check_machine()
        except PlatformFault as fault:
            if not stopping.is_set():
                self._withdraw(str(fault))
            return
        if self._problem != _CHECKING:
            log.info("this worker passed its check, and plays again")
        this_worker.faults_in_a_row.clear()
        self._problem = ""

    def _withdraw(self, problem: str) -> None:
        """The rests grow until a game goes well, since a trial does not meet every kind of fault."""
        if this_worker.played_well:
            this_worker.played_well, self._rest_s = False, 0
        self._rest_s = min(2 * self._rest_s or _FIRST_REST_S, _LONGEST_REST_S)
        self._problem, self._check_at = problem, time.monotonic() + self._rest_s
        log.error("this worker takes no games for %g s: %s", self._rest_s, problem)
