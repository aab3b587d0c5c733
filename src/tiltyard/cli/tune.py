"""`tiltyard tune`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiltyard.cli import options
from tiltyard.cli.match import flags as shared
from tiltyard.cli.terminal import keep_stdout_for_json, out, print_json, say

if TYPE_CHECKING:
    from tiltyard.workbench.match.session import Session
    from tiltyard.workbench.tuning.playing import Tuning

_PLOT_WIDTH = 32


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="A folder, a zip, git:REV or uci:COMMAND.")],
    vary: Annotated[
        list[str], typer.Option("--vary", metavar="NAME=LOW..HIGH", help="A parameter. Repeat it for each.")
    ],
    games: Annotated[
        int, typer.Option("--games", metavar="N", help="In all. The last quarter tests the result.")
    ] = 1000,
    write: Annotated[
        bool, typer.Option("--write", help="Put the tuned values into the source, if they won.")
    ] = False,
    game: options.GameName = "chess",
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    clock: options.Clock = None,
    openings: shared.Openings = "balanced",
    shuffle: shared.Shuffle = False,
    seed: shared.Seed = None,
    page: Annotated[Path, typer.Option("--out", metavar="FILE", help="The page of plots.")] = Path(
        "tune.html"
    ),
    jsonl: shared.Jsonl = Path("tune.jsonl"),
    pgn: shared.Pgn = None,
    concurrency: shared.Concurrency = None,
    snapshot: shared.Snapshot = True,
    resume: shared.Resume = False,
    as_json: options.Json = False,
    lend_ignored: shared.LendIgnored = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
) -> None:
    """Search for better values of an agent's parameters, and test them against the original."""
    from tiltyard.cli.match.running import play, show_download
    from tiltyard.cli.pages import lab_files, write_page
    from tiltyard.reports.tuning import finding, tuning_page
    from tiltyard.workbench.match.setup import MatchRequest
    from tiltyard.workbench.tuning.playing import plan_tuning
    from tiltyard.workbench.tuning.writing import source_folder, write_parameters

    keep_stdout_for_json(as_json)
    request = MatchRequest(
        first=agent,
        game=game,
        games=games,
        rules=rules,
        overrides=overrides or (),
        clock=clock,
        openings=openings,
        shuffle=shuffle,
        seed=seed,
        snapshot=snapshot,
        data=data,
        lend_ignored=lend_ignored,
        files=lab_files(jsonl, pgn, resume, page),
    )
    tuning = plan_tuning(request, vary, show_download)
    folder = source_folder(agent, tuning.first.agent) if write else None

    def conclude(session: "Session") -> None:
        tuned = tuning.result(session.failure_warning)
        say(f"\n{_plots(tuning)}\n")
        say(finding(tuning, tuned), "bold")
        if tuned.warning:
            say(tuned.warning, "bold red")
        if write_page(page, tuning_page(tuning, tuned)):
            say(f"Plots: {page}")
        if as_json:
            print_json(asdict(tuned))
        if folder and session.is_over and not tuned.improved:
            say("Nothing was written, since no gain was shown.")
        elif folder and session.is_over:
            changed = write_parameters(folder, tuning.first.agent, tuned.parameters)
            say(
                f"Wrote the tuned values into {', '.join(map(str, changed))}."
                if changed
                else "Nothing to write."
            )
        elif tuned.improved:
            say(
                "To play it: "
                + ",".join([agent, *(f"{name}={value}" for name, value in tuned.parameters.items())])
            )
            if tuning.first.agent.terms.python:
                say("To put the values into the source, run this again with --resume --write.")

    def detail(session: "Session") -> str:
        final = tuning.progress.final
        testing = f"\nAgainst the original: +{final.wins} ={final.draws} -{final.losses}"
        return _plots(tuning) + testing * (not tuning.is_searching)

    title = f"Tuning {tuning.first.agent.name}"
    play(request, tuning, title, detail, conclude, sandbox=sandbox, concurrency=concurrency, cluster=cluster)


def _plots(tuning: "Tuning") -> str:
    """A line for each parameter. A bar's height is its place in its range."""
    bars = "▁▂▃▄▅▆▇█" if out.encoding.startswith("utf") else "12345678"
    path, values, lines = tuning.progress.search.path, tuning.parameters, []
    width, shown = max(map(len, values)), min(len(path), _PLOT_WIDTH)
    steps = [path[index * (len(path) - 1) // max(shown - 1, 1)] for index in range(shown)]
    for at, each in enumerate(tuning.ranges):
        plot = "".join(bars[round(step[at] * (len(bars) - 1))] for step in steps)
        before = "" if each.original is None else f"{each.original} -> "
        lines.append(f"{each.name:<{width}}  {plot:<{_PLOT_WIDTH}}  {before}{values[each.name]}")
    return "\n".join(lines)
