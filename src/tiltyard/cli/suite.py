"""`tiltyard suite`."""

import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.match import AGENT_HELP
from tiltyard.cli.match import flags as shared
from tiltyard.cli.terminal import fail, keep_stdout_for_json, notify, out, print_json, say

if TYPE_CHECKING:
    from tiltyard.work.pool import Pool
    from tiltyard.workbench.suite.playing import SuiteResult, SuiteRun

_BOARDS_SHOWN = 3


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    path: Annotated[Path, typer.Argument(metavar="FILE.epd", help="Positions with bm or am moves.")],
    against: Annotated[
        Path | None, typer.Option("--against", metavar="FILE", help="Another run's .jsonl, or its --json.")
    ] = None,
    game: options.GameName = "chess",
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    clock: options.Clock = None,
    page: Annotated[Path, typer.Option("--out", metavar="FILE", help="The page of misses.")] = Path(
        "suite.html"
    ),
    jsonl: Annotated[
        Path, typer.Option("--jsonl", metavar="FILE", help="A JSON line for each answer.")
    ] = Path("suite.jsonl"),
    concurrency: shared.Concurrency = None,
    snapshot: shared.Snapshot = True,
    resume: shared.Resume = False,
    as_json: options.Json = False,
    lend_ignored: shared.LendIgnored = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Count the positions of a test suite in which an agent finds the right move."""
    from tiltyard.cli.match.running import EXIT_INTERRUPTED, connections_of, show_download, show_warnings
    from tiltyard.cli.match.text import count
    from tiltyard.cli.pages import lab_files, write_page
    from tiltyard.cli.playing import open_pool
    from tiltyard.faults import InputError
    from tiltyard.reports.suite import suite_page
    from tiltyard.workbench.agents import Conditions
    from tiltyard.workbench.suite.playing import SuiteRun

    keep_stdout_for_json(as_json)
    if agent.lower().endswith(".epd"):
        raise InputError("The agent comes first: tiltyard suite AGENT FILE.epd")
    conditions = Conditions(
        game=game,
        rules=rules,
        overrides=overrides or (),
        clock=clock,
        snapshot=snapshot,
        data=data,
        lend_ignored=lend_ignored,
        connections=connections_of(endpoints, models, key_variables),
    )
    run = SuiteRun(agent, path, conditions, lab_files(jsonl, None, resume, page), against, show_download)
    show_warnings(run.seat.agent)
    if run.unscored:
        notify(
            f"Left out: {count(len(run.unscored), 'position')} with no bm or am, "
            f"first on line {run.unscored[0]}."
        )
    title, played = f"{run.seat.agent.name} on {path.name}", run.seat.rules
    with run.files.claimed(), open_pool(sandbox, cluster) as pool:
        fitting = run.begin(pool, notify)
        say(
            f"{title}: {count(len(run.puzzles), 'position')} "
            f"({played.name} rules, {played.clock or 'no clock'})",
            "bold",
        )
        if run.attempts:
            say(f"Resuming after {count(len(run.attempts), 'position')}.")
        _ask_all(run, pool, min(concurrency or fitting, fitting))
    result = run.result()
    _show(run, result)
    if write_page(page, suite_page(title, run.game, result)) and result.solved < result.total:
        say(f"Every miss: {page}")
    if as_json:
        print_json(asdict(result))
    if result.total < len(run.puzzles):
        fail(f"Stopped after {count(result.total, 'position')}. Add --resume to go on.", EXIT_INTERRUPTED)


def _ask_all(run: "SuiteRun", pool: "Pool", at_once: int) -> None:
    from tiltyard.cli.match.running import stopped_by_signals
    from tiltyard.cli.progress import Progress

    stop, total, solved = threading.Event(), len(run.puzzles), run.result().solved
    with (
        stopped_by_signals(stop),
        Progress("positions", len(run.attempts), total - len(run.attempts)) as progress,
        closing(run.answers(pool, at_once, stop)) as attempts,
    ):
        for attempt in attempts:
            solved += attempt.solved
            progress.update(len(run.attempts), total - len(run.attempts), f"{solved:,} solved")


def _show(run: "SuiteRun", result: "SuiteResult") -> None:
    from tiltyard.cli.match.live_board import board_lines
    from tiltyard.reports.suite import describe_difference, describe_miss

    lost = set(result.lost or ())
    misses = sorted(
        (each for each in result.positions if not each.solved), key=lambda each: each.id not in lost
    )
    assert run.game.draw is not None
    for miss in misses[:_BOARDS_SHOWN]:
        say(f"\n{miss.id}: {describe_miss(run.game, miss)}")
        out.print(*board_lines(run.game.draw(miss.fen, "")), sep="\n")
    say(
        f"\nSolved {result.solved:,} of {result.total:,} ({result.solved / max(result.total, 1):.1%}).",
        "bold",
    )
    if failed := [each for each in misses if each.fault]:
        say(
            f"In {len(failed):,} of the misses the agent failed. In {failed[0].id} it {failed[0].fault}.",
            "red",
        )
    if difference := describe_difference(result):
        say(difference)
