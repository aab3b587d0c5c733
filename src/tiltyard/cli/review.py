"""`tiltyard review`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tiltyard.cli.options import Cluster
from tiltyard.cli.terminal import notify, say
from tiltyard.faults import InputError

if TYPE_CHECKING:
    from tiltyard.analysis import Evaluation
    from tiltyard.records.game import GameRecord
    from tiltyard.reports.review.summary import Summary

MOST_GAMES = 5000
_PROBLEMS_SHOWN = 20
_PLAYERS_SHOWN = 10


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="GAMES...", help="Record files, or any PGN.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="Default: NAME.review.html beside the games."),
    ] = None,
    depth: Annotated[int, typer.Option("--depth", metavar="N", help="How deep Stockfish looks.")] = 12,
    numbers: Annotated[
        list[int] | None, typer.Option("--number", metavar="N", help="Only this game. May be repeated.")
    ] = None,
    lost_by: Annotated[
        str | None, typer.Option("--lost-by", metavar="NAME", help="Only the games that this player lost.")
    ] = None,
    cluster: Cluster = None,
    # Taken, so that the flag can be given to every command alike. No agent runs here.
    sandbox: Annotated[str | None, typer.Option("--sandbox", hidden=True)] = None,
) -> None:
    """Show where games were lost, as one HTML page with Stockfish's view."""
    from tiltyard.reports.review.findings import GameReview
    from tiltyard.reports.review.page import review_page
    from tiltyard.reports.review.summary import Summary
    from tiltyard.workbench.match.files import review_path

    problems: list[str] = []
    games = _read(paths, numbers or [], lost_by, problems)
    out = out or review_path(paths[0])
    if out.is_dir() or not out.parent.is_dir() or any(out.resolve() == path.resolve() for path in paths):
        raise InputError(f"{out}: the page cannot go there. Give --out a new file in a folder that exists.")
    evaluations, engine = _analyse([record for _, record in games], depth, cluster)
    summary = Summary(
        [GameReview(record, evaluations, path.name if paths[1:] else "") for path, record in games]
    )
    title = f"Review of {paths[0].name}" + (f" and {len(paths) - 1} more" if paths[1:] else "")
    try:
        out.write_text(review_page(summary, title, engine, problems), encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror}). Choose another --out.") from None
    _print_summary(summary)
    say(f"Open {out.resolve().as_uri()}", style="bold")


def _read(
    paths: list[Path], numbers: list[int], lost_by: str | None, problems: list[str]
) -> "list[tuple[Path, GameRecord]]":
    from tiltyard.records.reading import read_games

    def report(problem: str) -> None:
        problems.append(problem)
        if len(problems) <= _PROBLEMS_SHOWN:
            notify(f"Left out: {problem}")

    records: list[tuple[Path, GameRecord]] = []
    names: dict[str, None] = {}
    for path in paths:
        first = len(records)
        for record in read_games(path, report):
            names |= dict.fromkeys((record.white, record.black))
            loser = {"1-0": record.black, "0-1": record.white}.get(record.result)
            if (record.number in numbers or not numbers) and lost_by in (None, loser):
                records.append((path, record))
            if len(records) > MOST_GAMES:
                raise InputError(
                    f"A review takes at most {MOST_GAMES:,} games. Choose with --lost-by or --number."
                )
        records[first:] = sorted(records[first:], key=lambda game: game[1].number)
    if not names:
        raise InputError(f"{paths[0]}: holds no game that can be read. Give a --jsonl or PGN file.")
    if not records:
        raise InputError(f"No game fits that choice. The players are {_listed(names)}.")
    return records


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name) for name in list(names)[:_PLAYERS_SHOWN])


def _analyse(
    records: "list[GameRecord]", depth: int, cluster: str | None
) -> "tuple[dict[str, Evaluation], str]":
    from tiltyard.cli.analysing import analyse_with_progress
    from tiltyard.reports.review.findings import positions_to_analyse
    from tiltyard.work.analysing import PoolAnalyser
    from tiltyard.work.opening import open_pool_for_analysis

    fens = [fen for record in records for fen in positions_to_analyse(record)]
    if not fens:
        return {}, ""
    with open_pool_for_analysis(cluster, notify) as pool:
        analyser = PoolAnalyser(pool, depth)
        return analyse_with_progress(analyser, fens), f"{analyser.engine} at depth {depth}"


def _print_summary(summary: "Summary") -> None:
    from tiltyard.cli.match.text import count

    say(f"Reviewed {count(len(summary.games), 'game')}.")
    for player in list(summary.players.values())[:_PLAYERS_SHOWN]:
        facts = [f"+{player.wins} ={player.draws} -{player.losses}"]
        if player.average_loss is not None:
            facts += [
                f"{player.average_loss:.0f} centipawns lost a move",
                count(player.marks["??"], "blunder"),
            ]
        if player.wins_repeated_away:
            facts.append(f"{count(player.wins_repeated_away, 'won position')} drawn by repetition")
        if player.games_in_time_trouble:
            facts.append(f"time trouble in {count(player.games_in_time_trouble, 'game')}")
        facts += [
            f"{cause.times:,} {cause.kind.replace('_', ' ')}"
            for cause in summary.causes.values()
            if cause.name == player.name
        ]
        say(f"  {player.name}: {', '.join(facts)}")
