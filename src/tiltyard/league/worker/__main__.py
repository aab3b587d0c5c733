"""The worker that `tiltyard serve` starts. It stops when its input closes, and so with the server."""

import os
import sys
import threading

from tiltyard.faults import TiltyardError
from tiltyard.league.bootstrap import set_up
from tiltyard.league.jobs.context import stopping


def _stop_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    stopping.set()


def main() -> None:
    threading.Thread(target=_stop_with_parent, args=[sys.stdin.fileno()], daemon=True).start()
    try:
        set_up()
        from tiltyard.league.worker.process import run_worker

        run_worker()
    except TiltyardError as error:
        sys.exit(f"The worker cannot start: {error}")


if __name__ == "__main__":
    main()
