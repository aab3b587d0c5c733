"""`tiltyard evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli import options
from tiltyard.cli.match import flags as match_options

_MODEL, _GAMES, _OUTPUT = "The model", "Games and scoring", "Output"
_AGENT_HELP = (
    "A .jinja template with --endpoint and --model; a model's folder or hf:owner/repo, which is served "
    "for you; any other agent; or the .jsonl of an earlier run, to score it again."
)


def _option(panel: str, name: str, metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel)
    return option


def command(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help=_AGENT_HELP, show_default=False)
    ] = None,
    endpoint: Annotated[
        str | None, _option(_MODEL, "--endpoint", "URL", "An OpenAI-compatible server.")
    ] = None,
    model: Annotated[
        str | None, _option(_MODEL, "--model", "NAME", "The model's name on that server.")
    ] = None,
    key_variable: Annotated[
        str | None,
        _option(_MODEL, "--api-key-env", "VARIABLE", "Holds the key. Default: TILTYARD_API_KEY."),
    ] = None,
    template: Annotated[
        Path | None, _option(_MODEL, "--template", "FILE", "The prompt. Default: the shipped one.")
    ] = None,
    server: Annotated[
        str | None,
        _option(_MODEL, "--server", "NAME|FILE", "llama.cpp, vllm, vllm-neuron, or your settings."),
    ] = None,
    max_tokens: Annotated[int | None, _option(_MODEL, "--max-tokens", "N", "Default: 500.")] = None,
    temperature: Annotated[
        float | None, _option(_MODEL, "--temperature", "T", "Default: the server's.")
    ] = None,
    top_p: Annotated[float | None, _option(_MODEL, "--top-p", "P", "Default: the server's.")] = None,
    games: Annotated[
        int | None, _option(_GAMES, "--games", "N", "Against both opponents. Default: 100.")
    ] = None,
    depth: Annotated[int | None, _option(_GAMES, "--depth", "N", "Of the analysis. Default: 20.")] = None,
    quick: Annotated[bool, _option(_GAMES, "--quick", "", "4 short games at depth 12. Unofficial.")] = False,
    openings: Annotated[
        Path | None, _option(_GAMES, "--openings", "FILE", "A book. Default: the start position.")
    ] = None,
    concurrency: Annotated[int | None, _option(_GAMES, "--concurrency", "N", "Games at once.")] = None,
    rules: Annotated[str, _option(_GAMES, "--rules", "NAME|FILE", "The rule set.")] = "gcc",
    overrides: Annotated[list[str] | None, _option(_GAMES, "--set", "KEY=VALUE", "Override a rule.")] = None,
    jsonl: Annotated[Path | None, _option(_OUTPUT, "--jsonl", "FILE", "Default: evaluation.jsonl.")] = None,
    pgn: Annotated[Path | None, _option(_OUTPUT, "--pgn", "FILE", "Also write the games as PGN.")] = None,
    report: Annotated[
        Path | None, _option(_OUTPUT, "--report", "FILE", "Default: beside the records.")
    ] = None,
    against: Annotated[
        Path | None, _option(_OUTPUT, "--against", "FILE", "Compare with an earlier run's .jsonl.")
    ] = None,
    as_json: Annotated[bool, _option(_OUTPUT, "--json", "", "Print the score as JSON.")] = False,
    resume: match_options.Resume = False,
    sandbox: options.SandboxName = None,
    cluster: options.Cluster = None,
) -> None:
    """Score a language model by its centipawn loss against Stockfish."""
    from tiltyard.cli.evaluate.entrant import EntrantRequest
    from tiltyard.cli.evaluate.running import RunRequest, run

    sampling = {"max_tokens": max_tokens, "temperature": temperature, "top_p": top_p}
    entrant = EntrantRequest(
        reference=agent,
        endpoint=endpoint,
        model=model,
        key_variable=key_variable,
        template=template,
        server=server,
        sampling={key: value for key, value in sampling.items() if value is not None},
    )
    request = RunRequest(
        games=games,
        depth=depth,
        quick=quick,
        openings=openings,
        concurrency=concurrency,
        rules=rules,
        overrides=overrides or [],
        jsonl=jsonl,
        pgn=pgn,
        report=report,
        against=against,
        as_json=as_json,
        resume=resume,
        sandbox=sandbox,
        cluster=cluster,
    )
    run(entrant, request)
