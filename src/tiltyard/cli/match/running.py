"""Running a match, or a command that is built on one, in the terminal."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.cli.match import text as match_text
from tiltyard.cli.match.display import Display
from tiltyard.cli.playing import open_pool
from tiltyard.cli.terminal import fail, notify, print_json, say
from tiltyard.faults import PlatformFault
from tiltyard.intake.agent import Agent
from tiltyard.workbench.match.playing import Match, fingerprint
from tiltyard.workbench.match.session import Session
from tiltyard.workbench.match.setup import MatchRequest, plan_match

if TYPE_CHECKING:
    from tiltyard.intake.llm.agents import Connection

EXIT_INTERRUPTED = 130
_SLOW_CLOCK_S = 60


def connections_of(*options: list[str] | None) -> Sequence["Connection"]:
    if not any(options):
        return ()
    from tiltyard.intake.llm.agents import connections

    return connections(*options)


def run(
    request: MatchRequest,
    sandbox: str | None,
    concurrency: int | None,
    cluster: str | None,
    as_json: bool,
    profile_page: Path | None = None,
) -> None:
    match = plan_match(request, show_download)
    if match.test and fingerprint(match.first) == fingerprint(match.second):
        notify("The two agents are the same, byte for byte. Is your change saved, and not yet in OLD?")

    def conclude(session: Session) -> None:
        tally, warning = session.tally, session.failure_warning
        for line in match_text.summary(match, tally):
            say(line)
        if match.test:
            say(match_text.verdict(match, match.test, tally), style="bold")
            if warning:
                say(warning, style="bold red")
        if profile_page:
            from tiltyard.cli.match.profiles import show_profiles

            show_profiles(session.profiles, profile_page)
        if as_json:
            from tiltyard.workbench.match.outcome import Comparison

            names = {"first": match.first.agent.name, "second": match.second.agent.name, "games": tally.games}
            profiles = {"profiles": list(map(asdict, session.profiles.summaries()))} if profile_page else {}
            print_json(names | asdict(Comparison.of(session)) | profiles)

    def score(session: Session) -> str:
        return match_text.running_score(session.tally)

    title = " vs ".join(match.side_names)
    play(request, match, title, score, conclude, sandbox=sandbox, concurrency=concurrency, cluster=cluster)


def play(
    request: MatchRequest,
    match: Match,
    title: str,
    detail: Callable[[Session], str],
    conclude: Callable[[Session], None],
    *,
    sandbox: str | None,
    concurrency: int | None,
    cluster: str | None,
) -> None:
    """`detail` is shown under the bar. `conclude` is called even if the games were cut short."""
    stop, fault = threading.Event(), None
    show_warnings(match.first.agent, match.second.agent)
    with request.files.claimed(), open_pool(sandbox, cluster) as pool:
        session = Session(request, match, pool, notify)
        fitting = session.fitting
        if concurrency and min(concurrency, match.games) > fitting and not cluster:
            notify(f"This machine has the cores and memory for {match_text.count(fitting, 'game')} at once.")
        at_once = min(concurrency or fitting, fitting, match.games)
        say(match_text.heading(title, match, at_once), style="bold")
        if session.tally.games:
            say(f"Resuming after {match_text.count(session.tally.games, 'game')}.")
        if match.is_a_measurement and not session.is_over:
            say(match_text.forecast(match, session.tally, at_once))
            if request.clock is None and match.rules.clock and match.rules.clock.base_s >= _SLOW_CLOCK_S:
                notify(f"That is a lot of games at {match.rules.clock}. --tc 5+0.05 is far quicker.")
        try:
            with stopped_by_signals(stop), Display(session, detail) as display:
                games = session.games(
                    None if cluster and not concurrency else at_once, stop, display.listener
                )
                with closing(games):
                    for record in games:
                        display.show_game(record)
        except PlatformFault as error:
            fault = error
    conclude(session)
    if fault:
        raise fault
    if not session.is_over:
        way_on = " Add --resume to go on." if request.files.jsonl else ""
        fail(f"Stopped after {match_text.count(session.tally.games, 'game')}.{way_on}", EXIT_INTERRUPTED)


def show_warnings(*agents: Agent) -> None:
    for text in dict.fromkeys(
        f"Warning: {agent.name}: {each}" for agent in agents for each in agent.warnings
    ):
        notify(text)


def show_download(what: str, done: int, total: int) -> None:
    from tiltyard.cli import downloads

    downloads.show_download(what, done, total)


@contextmanager
def stopped_by_signals(stop: threading.Event) -> Iterator[None]:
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
