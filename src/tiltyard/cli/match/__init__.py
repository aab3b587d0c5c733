"""`tiltyard match`."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.match import flags as shared

AGENT_HELP = "A folder, a zip, house:NAME, uci:COMMAND, hf:owner/repo, git:REV or a .jinja template."


def command(
    first: Annotated[str, typer.Argument(metavar="A", help=AGENT_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help="Its opponent, who has Black in game 1.")],
    games: Annotated[int, typer.Option("--games", metavar="N", help="Colours alternate.")] = 2,
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    game: options.GameName = "chess",
    clock: options.Clock = None,
    fen: shared.Fen = None,
    openings: shared.Openings = None,
    shuffle: shared.Shuffle = False,
    seed: shared.Seed = None,
    concurrency: shared.Concurrency = None,
    snapshot: Annotated[bool, typer.Option("--snapshot", help=shared.SNAPSHOT_HELP)] = False,
    resume: shared.Resume = False,
    pgn: shared.Pgn = None,
    jsonl: shared.Jsonl = None,
    as_json: options.Json = False,
    profile: shared.Profile = False,
    page: shared.ProfilePage = Path("profile.html"),
    lend_ignored: shared.LendIgnored = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Play games between two agents."""
    from tiltyard.cli.match.running import connections_of, run
    from tiltyard.cli.pages import lab_files
    from tiltyard.cli.terminal import keep_stdout_for_json
    from tiltyard.workbench.match.files import MatchFiles
    from tiltyard.workbench.match.setup import MatchRequest

    keep_stdout_for_json(as_json)
    request = MatchRequest(
        first=first,
        second=second,
        game=game,
        games=games,
        rules=rules,
        overrides=overrides or (),
        clock=clock,
        fen=fen,
        openings=openings,
        shuffle=shuffle,
        seed=seed,
        snapshot=snapshot,
        data=data,
        connections=connections_of(endpoints, models, key_variables),
        lend_ignored=lend_ignored,
        profile=profile,
        files=lab_files(jsonl, pgn, resume, page) if profile else MatchFiles(jsonl, pgn, resume),
    )
    run(request, sandbox, concurrency, cluster, as_json, page if profile else None)
