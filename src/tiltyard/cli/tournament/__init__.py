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
            metavar="AGENTS...", help="Folders, zips, house:NAME, or a folder of zips. Top seed first."
        ),
    ],
    competition: Annotated[
        str | None,
        typer.Option(metavar="PRESET|FILE", help="Take the stages and rules from a competition file."),
    ] = None,
    format_name: Annotated[
        Literal["swiss", "round-robin", "knockout", "ladder"] | None,
        typer.Option("--format", help="Default: a round robin for up to 8 agents, otherwise a Swiss."),
    ] = None,
    rounds: Annotated[int | None, typer.Option(metavar="N", help="Rounds of a Swiss or a ladder.")] = None,
    games_per_pairing: Annotated[
        int | None, typer.Option(metavar="1|2", help="Two, the default, share an opening and swap colours.")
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
    snapshot: Annotated[bool, typer.Option("--snapshot", help=match_options.SNAPSHOT_HELP)] = False,
    folder: Annotated[
        Path, typer.Option("--out", metavar="FOLDER", help="For the games and the report.")
    ] = Path("tournament"),
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the games in that folder.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check everything, and say how long it takes.")
    ] = False,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
) -> None:
    """Run a Swiss, round robin, knockout or ladder between local agents, and write a report."""
    from tiltyard.cli.tournament.running import plan_tournament, run

    stage = {
        "format": format_name,
        "rounds": rounds,
        "games_per_pairing": games_per_pairing,
        "tiebreaks": tiebreaks,
    }
    settings = {"game": game, "rules": rules, "openings": openings, "seed": seed}
    plan, field = plan_tournament(
        agents,
        competition,
        {key: value for key, value in settings.items() if value is not None},
        {key: value for key, value in stage.items() if value is not None},
        [*(overrides or ()), *([f"clock={clock}"] if clock else ())],
        snapshot=snapshot,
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
    )
