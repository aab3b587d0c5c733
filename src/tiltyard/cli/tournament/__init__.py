"""`tiltyard tournament`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tiltyard.cli import options
from tiltyard.cli.match import flags as match_options


def command(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENTS...",
            help="Folders, zips, house:NAME, or a folder of zips. Top seed first. "
            "In a gauntlet, the first plays each of the others.",
        ),
    ],
    competition: Annotated[
        str | None,
        typer.Option(metavar="PRESET|FILE", help="Take the stages and rules from a competition file."),
    ] = None,
    format_name: Annotated[
        Literal["swiss", "round-robin", "knockout", "ladder", "gauntlet"] | None,
        typer.Option("--format", help="Default: a round robin for up to 8 agents, otherwise a Swiss."),
    ] = None,
    rounds: Annotated[int | None, typer.Option(metavar="N", help="Rounds of a Swiss or a ladder.")] = None,
    games_per_pairing: Annotated[
        int | None, typer.Option(metavar="1|2", help="Two, the default, share an opening and swap colours.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(metavar="N", help="In a gauntlet, against each opponent. Default: 2.")
    ] = None,
    pass_mark: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Of a gauntlet's points, such as 0.6.")
    ] = None,
    tiebreaks: Annotated[str | None, typer.Option(help="In order, from DE, BH, SB, WIN and SUB.")] = None,
    openings: Annotated[
        str | None, typer.Option(metavar="FILE|balanced|none", help="Default: the built-in balanced book.")
    ] = None,
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    clock: options.Clock = None,
    game: Annotated[str | None, typer.Option(metavar="NAME|FILE", help="Default: chess.")] = None,
    seed: match_options.Seed = None,
    concurrency: match_options.Concurrency = None,
    snapshot: Annotated[
        bool | None,
        typer.Option(
            "--snapshot/--no-snapshot", help=f"{match_options.SNAPSHOT_HELP} Default: in a gauntlet."
        ),
    ] = None,
    folder: Annotated[
        Path, typer.Option("--out", metavar="FOLDER", help="For the games and the report.")
    ] = Path("tournament"),
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the games in that folder.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything, and say how long it takes.")
    ] = False,
    as_json: options.Json = False,
    lend_ignored: match_options.LendIgnored = False,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
) -> None:
    """Run a Swiss, round robin, knockout, ladder or gauntlet between local agents, and write a report."""
    from tiltyard.cli.pages import TOURNAMENT_FILES, lab_files
    from tiltyard.cli.terminal import keep_stdout_for_json
    from tiltyard.cli.tournament.running import run
    from tiltyard.workbench.agents import Conditions
    from tiltyard.workbench.tournament.planning import plan_tournament

    keep_stdout_for_json(as_json)
    stage = {
        "format": format_name,
        "rounds": rounds,
        "games_per_pairing": games_per_pairing,
        "tiebreaks": tiebreaks,
        "games": games,
        "pass_mark": pass_mark,
    }
    settings = {"game": game, "rules": rules, "openings": openings, "seed": seed}
    plan, field = plan_tournament(
        agents,
        competition,
        {key: value for key, value in settings.items() if value is not None},
        {key: value for key, value in stage.items() if value is not None},
        Conditions(
            overrides=overrides or (),
            clock=clock or None,
            snapshot=format_name == "gauntlet" if snapshot is None else snapshot,
            lend_ignored=lend_ignored,
        ),
        [*lab_files(None, None, False).own_files(), *(folder / name for name in TOURNAMENT_FILES)],
    )
    run(
        plan,
        field,
        folder,
        sandbox=sandbox,
        cluster=cluster,
        concurrency=concurrency,
        resume=resume,
        dry_run=dry_run,
        as_json=as_json,
    )
