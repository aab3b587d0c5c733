"""`tiltyard compare`."""

from typing import Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.match import flags as shared
from tiltyard.faults import InputError


def command(
    new: Annotated[str, typer.Argument(metavar="NEW", help="The changed agent: a folder, a zip or git:REV.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The agent to beat, such as git:HEAD.")],
    elo0: Annotated[float, typer.Option("--elo0", metavar="ELO", help="A gain that should fail.")] = 0,
    elo1: Annotated[float, typer.Option("--elo1", metavar="ELO", help="A gain that should pass.")] = 30,
    alpha: Annotated[float, typer.Option("--alpha", metavar="P", help="The chance that elo0 passes.")] = 0.05,
    beta: Annotated[float, typer.Option("--beta", metavar="P", help="The chance that elo1 fails.")] = 0.05,
    normalized: Annotated[bool, typer.Option("--normalized", help="The bounds are normalized Elo.")] = False,
    games: Annotated[int, typer.Option("--games", metavar="N", help="Give up after this many.")] = 10_000,
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    game: options.GameName = "chess",
    clock: options.Clock = None,
    openings: shared.Openings = "balanced",
    shuffle: shared.Shuffle = False,
    seed: shared.Seed = None,
    concurrency: shared.Concurrency = None,
    snapshot: shared.Snapshot = True,
    resume: shared.Resume = False,
    pgn: shared.Pgn = None,
    jsonl: shared.Jsonl = None,
    as_json: options.Json = False,
    lend_ignored: shared.LendIgnored = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Play until it is clear whether NEW is stronger than OLD."""
    from tiltyard.cli.match.running import connections_of, run
    from tiltyard.cli.terminal import keep_stdout_for_json
    from tiltyard.scoring.sprt import Sprt
    from tiltyard.workbench.match.files import MatchFiles
    from tiltyard.workbench.match.setup import MatchRequest

    keep_stdout_for_json(as_json)
    if games % 2:
        raise InputError("A comparison plays pairs of games: give an even number of --games.")
    request = MatchRequest(
        first=new,
        second=old,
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
        connections=connections_of(endpoints, models, key_variables),
        lend_ignored=lend_ignored,
        test=Sprt(elo0, elo1, alpha, beta, normalized),
        files=MatchFiles(jsonl, pgn, resume),
    )
    run(request, sandbox, concurrency, cluster, as_json)
