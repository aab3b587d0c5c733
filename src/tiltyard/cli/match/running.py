"""Running a match or a comparison in the terminal."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from tiltyard.cli.match import text as match_text
from tiltyard.cli.match.display import Display
from tiltyard.cli.playing import open_pool
from tiltyard.cli.terminal import fail, notify, say
from tiltyard.faults import PlatformFault
from tiltyard.games import Termination
from tiltyard.scoring.tally import Tally
from tiltyard.workbench.match.playing import Match, fingerprint, play_games, prepare
from tiltyard.workbench.match.setup import MatchRequest, plan_match

if TYPE_CHECKING:
    from tiltyard.intake.llm import Connection

EXIT_INTERRUPTED = 130
_SLOW_CLOCK_S = 60


def connections_of(*options: list[str] | None) -> Sequence["Connection"]:
    if not any(options):
        return ()
    from tiltyard.intake.llm import connections

    return connections(*options)


def run(
    request: MatchRequest, sandbox: str | None, concurrency: int | None, cluster: str | None = None
) -> None:
    match = plan_match(request, _show_download)
    files, tally, stop, cancelled = request.files, Tally(match.test), threading.Event(), None
    with files.claimed(), open_pool(sandbox, cluster) as pool:
        fitting = prepare(pool, match)
        if concurrency and min(concurrency, match.games) > fitting and not cluster:
            notify(f"This machine has the cores and memory for {match_text.count(fitting, 'game')} at once.")
        at_once = min(concurrency or fitting, fitting, match.games)
        played = files.begin(match, pool.sandbox_name, tally.add, notify)
        say(match_text.heading(match, at_once), style="bold")
        if played:
            say(f"Resuming after {match_text.count(len(played), 'game')}.")
        _advise(request, match)
        if not tally.verdict:
            with _stopped_by_signals(stop), Display(match, tally, files.jsonl) as display:
                games = play_games(
                    pool,
                    match,
                    concurrency=None if cluster and not concurrency else at_once,
                    stop=stop,
                    played=played,
                    on_event=display.listener,
                )
                with closing(games):
                    for record in games:
                        files.write(record)
                        if record.termination is Termination.CANCELLED:
                            cancelled = record
                            continue
                        tally.add(record)
                        display.show_game(record)
                        if tally.verdict:
                            break
    for line in match_text.summary(match, tally):
        say(line)
    if match.test:
        say(match_text.verdict(match, match.test, tally), style="bold")
    if tally.verdict or tally.games == match.games:
        return
    way_on = " Add --resume to go on." if files.jsonl else ""
    if cancelled:
        raise PlatformFault(
            f"game {cancelled.number} was cancelled, and nobody lost it. {cancelled.reason}{way_on}"
        )
    fail(f"Stopped after {match_text.count(tally.games, 'game')}.{way_on}", EXIT_INTERRUPTED)


def _show_download(what: str, done: int, total: int) -> None:
    from tiltyard.cli.downloads import show_download

    show_download(what, done, total)


def _advise(request: MatchRequest, match: Match) -> None:
    if not match.test:
        return
    if fingerprint(match.first) == fingerprint(match.second):
        notify("The two agents are the same, byte for byte. Is your change saved, and not yet in OLD?")
    if request.clock is None and match.rules.clock and match.rules.clock.base_s >= _SLOW_CLOCK_S:
        notify(
            f"A verdict often takes hundreds of games. --tc 5+0.05 is far quicker than {match.rules.clock}."
        )


@contextmanager
def _stopped_by_signals(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C asks the games to stop, so that it cannot fall between two writes. A second one insists."""

    def ask(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if not stop.is_set():
            stop.set()

    numbers = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
    ]
    # Under nohup, a hang-up is meant to be ignored.
    wanted = [
        number for number in numbers if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, ask) for number in wanted}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
