"""`tiltyard rate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.match import AGENT_HELP
from tiltyard.cli.match import flags as shared
from tiltyard.cli.terminal import keep_stdout_for_json, print_json, say

if TYPE_CHECKING:
    from tiltyard.workbench.match.session import Session
    from tiltyard.workbench.rating import Rated


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    games: Annotated[
        int, typer.Option("--games", metavar="N", help="Four times as many halve the interval.")
    ] = 100,
    game: Annotated[str, typer.Option("--game", metavar="NAME", help="chess or breakthrough.")] = "chess",
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    clock: options.Clock = None,
    openings: shared.Openings = "balanced",
    shuffle: shared.Shuffle = False,
    seed: shared.Seed = None,
    jsonl: shared.Jsonl = Path("rate.jsonl"),
    pgn: shared.Pgn = None,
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
    """Measure an agent's Elo, against levels of Stockfish or ShiRi that are chosen as it goes."""
    from tiltyard.cli.match.running import connections_of, play, show_download
    from tiltyard.cli.pages import lab_files
    from tiltyard.workbench.match.setup import MatchRequest
    from tiltyard.workbench.rating import plan_rating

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
        connections=connections_of(endpoints, models, key_variables),
        files=lab_files(jsonl, pgn, resume),
    )
    rating = plan_rating(request, show_download)
    name = rating.first.agent.name

    def conclude(session: "Session") -> None:
        rated = rating.result(session.failure_warning)
        say("\n  Elo  Games  Points  Opponent")
        for level, (played, points) in rated.levels.items():
            say(f"{level:5} {played:6} {points:7g}  {rating.scale.seat(level).agent.name}")
        say(f"\nElo of {name}: {_in_words(rated)}", "bold")
        if rated.warning:
            say(rated.warning, "bold red")
        say(rated.scale)
        if as_json:
            print_json(asdict(rated))

    def detail(session: "Session") -> str:
        return f"Elo: {_in_words(rating.result())}"

    play(
        request,
        rating,
        f"Rating {name} against {rating.scale.name}",
        detail,
        conclude,
        sandbox=sandbox,
        concurrency=concurrency,
        cluster=cluster,
    )


def _in_words(rated: "Rated") -> str:
    if rated.elo is not None:
        return f"{rated.elo} (95% interval {rated.low} to {rated.high})"
    if rated.high is not None:
        return f"below {rated.high}. That is only a bound: these games do not place it on the scale."
    if rated.low is not None:
        return f"above {rated.low}. That is only a bound: these games do not place it on the scale."
    return "unknown until a pair of games has ended."
