"""Running a tournament in the terminal, and writing its results."""

import json
import signal
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.table import Table

from tiltyard.cli.match.running import EXIT_INTERRUPTED, show_warnings
from tiltyard.cli.playing import open_pool
from tiltyard.cli.progress import Progress
from tiltyard.cli.terminal import fail, notify, out, print_json, say
from tiltyard.competitions import export
from tiltyard.competitions.forecast import forecast
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, PointsStage
from tiltyard.competitions.standings import standings
from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.games import Termination
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn.writing import to_pgn
from tiltyard.referee.spec import GameSpec
from tiltyard.reports.tournament import tournament_report
from tiltyard.scoring.crosstable import format_points
from tiltyard.work.orders import Play
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.tournament.gauntlet import GauntletResult, gauntlet_result
from tiltyard.workbench.tournament.playing import Tournament
from tiltyard.workbench.tournament.setup import Field

_RECORDS = "games.jsonl"


def run(
    plan: Plan,
    field: Field,
    folder: Path,
    *,
    sandbox: str | None,
    cluster: str | None,
    concurrency: int | None,
    resume: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    records = folder / _RECORDS
    if not (resume or dry_run) and records.is_file() and records.stat().st_size:
        raise InputError(f"{folder} already holds a tournament. Add --resume, or choose another with --out.")
    with open_pool(sandbox, cluster) as pool:
        field.prepare(pool, plan.played.key)
        for name, reason in field.left_out:
            notify(f"Left out: {name}: {reason}")
        show_warnings(*(each.seat.agent for each in field.participants if field.fewest == 1))
        seats = sorted((each.seat for each in field.participants), key=lambda seat: seat.agent.code is None)
        fitting = pool.capacity(Play(GameSpec(plan.played.key, seats[0], seats[:2][-1], plan.rules)))
        at_once = min(concurrency or fitting, fitting)
        expected = forecast(plan, sum(not each.opponent for each in field.participants), at_once)
        say(f"{plan.name} ({plan.game}, {plan.rules.name} rules, {plan.rules.clock or 'no clock'})", "bold")
        say("\n".join(expected.lines))
        for warning in expected.warnings:
            notify(warning)
        if dry_run:
            if as_json:
                print_json(asdict(expected))
            return
        with MatchFiles(records).claimed():
            tournament = Tournament(plan, field.participants, records)
            if tournament.games_recorded:
                say(f"Resuming after {tournament.games_recorded} games.")
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            done = tournament.games_recorded
            progress = Progress("games", done, max(expected.games - done, 0))

            def show_game(record: GameRecord) -> None:
                nonlocal done
                say(
                    f"Round {record.tags['round']}: {record.white} vs {record.black}  "
                    f"{record.result}  {record.reason}"
                )
                done += record.termination is not Termination.CANCELLED
                progress.update(done, max(expected.games - done, 0))

            try:
                with progress:
                    tournament.run(pool, at_once, show_game)
            except KeyboardInterrupt:
                fail("Stopped. Finished games are saved: add --resume to go on.", EXIT_INTERRUPTED)
            finally:
                _write_results(tournament, field, folder)
    _show_standings(tournament)
    if isinstance(plan.stages[0], Gauntlet) and (
        failed := sum(bool(each.failures) for each in jsonl.scan(records))
    ):
        say(
            f"An agent failed in {failed:,} of the games, so this measures reliability as much as play.",
            "red",
        )
    say(f"\nReport: {folder / 'report.html'}")
    if as_json:
        print_json(_describe(tournament))


def _show_standings(tournament: Tournament) -> None:
    for index, stage in enumerate(tournament.plan.stages):
        headers, rows = export.standings_table(stage, standings(tournament.plan, tournament.state, index))
        say(f"\n{stage.title}", "bold")
        if isinstance(stage, Gauntlet) and len(rows) == 1:
            _show_gauntlet(gauntlet_result(tournament, index))
            continue
        table = Table(*map(printable, headers[:-1]), box=None)
        for row in rows:
            table.add_row(*(_cell(value) for value in row[:-1]))
        out.print(table)
        if note := tournament.state.stages[index].note:
            say(note)


def _show_gauntlet(result: GauntletResult) -> None:
    table = Table("Opponent", "Won", "Drawn", "Lost", "Elo against it", box=None)
    for name, score in result.opponents.items():
        table.add_row(printable(name), str(score.wins), str(score.draws), str(score.losses), str(score.elo))
    out.print(table)
    mark = (
        ""
        if result.passed is None
        else " Passed."
        if result.passed
        else f" Not passed: it needed {result.needed}."
    )
    say(f"{result.name} took {format_points(result.points)} of {result.games} points.{mark}", "bold")


def _describe(tournament: Tournament) -> dict[str, Any]:
    plan, state, stages = tournament.plan, tournament.state, []
    for index, stage in enumerate(state.stages):
        stages.append(export.describe_stage(plan, state, index, standings(plan, state, index)))
        if isinstance(plan.stages[index], Gauntlet) and len(stage.seeds) == 1:
            stages[-1]["gauntlet"] = asdict(gauntlet_result(tournament, index))
    return {"format": 1, "name": plan.name, "stages": stages}


def _cell(value: str | float | None) -> str:
    return "" if value is None else printable(value) if isinstance(value, str) else format_points(value)


def _write_results(tournament: Tournament, field: Field, folder: Path) -> None:
    plan, state, records = tournament.plan, tournament.state, folder / _RECORDS
    files = {
        "report.html": tournament_report(plan, state, jsonl.scan(records), field.left_out),
    }
    if not plan.played.is_plugin:
        files["games.pgn"] = "".join(to_pgn(record) for record in jsonl.scan(records))
    for index in range(len(state.stages)):
        lines = standings(plan, state, index)
        stem = "standings" if index == len(plan.stages) - 1 else f"stage-{index + 1}"
        files[f"{stem}.csv"] = export.to_csv(*export.standings_table(plan.stages[index], lines))
        if isinstance(plan.stages[index], PointsStage):
            files[f"{stem}.trf"] = export.to_trf(plan, state, index, lines)
    files["results.json"] = json.dumps(_describe(tournament), indent=1)
    for name, text in files.items():
        try:
            (folder / name).write_text(text, encoding="utf-8", errors="replace", newline="")
        except OSError as error:
            notify(
                f"{folder / name}: cannot be written ({error.strerror}). Put that right, and add --resume."
            )
