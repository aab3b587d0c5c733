"""Running a tournament in the terminal, and writing its results."""

import json
import signal
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rich.table import Table

from tiltyard.cli.match.running import EXIT_INTERRUPTED
from tiltyard.cli.playing import open_pool
from tiltyard.cli.terminal import fail, notify, out, say
from tiltyard.competitions import export
from tiltyard.competitions.forecast import forecast
from tiltyard.competitions.loading import build_plan, load_plan
from tiltyard.competitions.local import LADDER_ROUNDS, without_dates
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Ladder, PointsStage
from tiltyard.competitions.standings import standings
from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.games import Game, open_game
from tiltyard.intake.resolve import house_kinds
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn import to_pgn
from tiltyard.referee.spec import GameSpec
from tiltyard.reports.tournament import tournament_report
from tiltyard.scoring.crosstable import format_points
from tiltyard.scoring.schedules import knockout_length, round_robin_length
from tiltyard.work.orders import Play
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.tournament.playing import Tournament
from tiltyard.workbench.tournament.setup import Field, expand, gather

_ROUND_ROBIN_UP_TO = 8
_RECORDS = "games.jsonl"


def plan_tournament(
    agents: list[str],
    competition: str | None,
    settings: dict[str, Any],
    stage: dict[str, Any],
    overrides: list[str],
    *,
    snapshot: bool,
) -> tuple[Plan, Field]:
    now = datetime.now(UTC)
    references = expand(agents)
    if competition:
        if clashing := [key.replace("_", "-") for key in (*stage, *settings)]:
            raise InputError(f"--competition already decides --{clashing[0]}. Change it in the file instead.")
        plan = without_dates(load_plan(competition, now), now)
        field = gather(references, plan.played.key, plan.rules, overrides, snapshot=snapshot)
    else:
        rules = settings.pop("rules", None)
        values = {"name": "Tournament", "openings": "balanced", "replay_after": "5s"} | settings
        game = open_game(values.get("game", "chess"))
        values |= {"game": game.key, "stages": [_with_defaults(stage, len(references), game)]}
        plan = build_plan(values, "The options", now, Path())
        field = gather(references, plan.played.key, rules, overrides, snapshot=snapshot)
    return plan.model_copy(update={"rules": field.rules}), field


def _with_defaults(stage: dict[str, Any], players: int, game: Game) -> dict[str, Any]:
    few = players <= _ROUND_ROBIN_UP_TO and "rounds" not in stage
    stage = {"format": "round-robin" if few else "swiss", "games_per_pairing": 2} | stage
    if "rounds" in stage and stage["format"] not in ("swiss", "ladder"):
        raise InputError(
            f"The number of agents decides the rounds of a {stage['format']}. Leave --rounds out."
        )
    if "tiebreaks" in stage and stage["format"] not in ("swiss", "round-robin"):
        raise InputError(f"A {stage['format']} has no tie-breaks. Leave --tiebreaks out.")
    swiss_rounds = max(min(knockout_length(players) + 2, round_robin_length(players)), 1)
    rounds = {"swiss": {"rounds": swiss_rounds}, "ladder": {"rounds": LADDER_ROUNDS}}
    if stage["format"] == "ladder" and game.is_plugin:
        anchors = Ladder.model_fields["anchors"].get_default(call_default_factory=True)
        stage["anchors"] = {kind: rating for kind, rating in anchors.items() if kind in house_kinds(game)}
    return rounds.get(stage["format"], {}) | stage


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
) -> None:
    records = folder / _RECORDS
    if not (resume or dry_run) and records.is_file() and records.stat().st_size:
        raise InputError(f"{folder} already holds a tournament. Add --resume, or choose another with --out.")
    with open_pool(sandbox, cluster) as pool:
        field.prepare(pool, plan.played.key)
        for name, reason in field.left_out:
            notify(f"Left out: {name}: {reason}")
        seats = sorted((each.seat for each in field.participants), key=lambda seat: seat.agent.code is None)
        fitting = pool.capacity(Play(GameSpec(plan.played.key, seats[0], seats[1], plan.rules)))
        at_once = min(concurrency or fitting, fitting)
        expected = forecast(plan, len(seats), at_once)
        say(f"{plan.name} ({plan.game}, {plan.rules.name} rules, {plan.rules.clock or 'no clock'})", "bold")
        say("\n".join(expected.lines))
        for warning in expected.warnings:
            notify(warning)
        if dry_run:
            return
        with MatchFiles(records).claimed():
            tournament = Tournament(plan, field.participants, records)
            if tournament.games_recorded:
                say(f"Resuming after {tournament.games_recorded} games.")
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            try:
                tournament.run(pool, at_once, _show_game)
            except KeyboardInterrupt:
                fail("Stopped. Finished games are saved: add --resume to go on.", EXIT_INTERRUPTED)
            finally:
                _write_results(tournament, field, folder)
    _show_standings(tournament)
    say(f"\nReport: {folder / 'report.html'}")


def _show_game(record: GameRecord) -> None:
    say(f"Round {record.tags['round']}: {record.white} vs {record.black}  {record.result}  {record.reason}")


def _show_standings(tournament: Tournament) -> None:
    for index, stage in enumerate(tournament.plan.stages):
        headers, rows = export.standings_table(stage, standings(tournament.plan, tournament.state, index))
        table = Table(*headers[:-1], box=None)
        for row in rows:
            table.add_row(*(_cell(value) for value in row[:-1]))
        say(f"\n{stage.title}", "bold")
        out.print(table)
        if note := tournament.state.stages[index].note:
            say(note)


def _cell(value: str | float | None) -> str:
    return "" if value is None else printable(value) if isinstance(value, str) else format_points(value)


def _write_results(tournament: Tournament, field: Field, folder: Path) -> None:
    plan, state, records = tournament.plan, tournament.state, folder / _RECORDS
    files = {
        "report.html": tournament_report(plan, state, jsonl.scan(records), field.left_out),
    }
    if not plan.played.is_plugin:
        files["games.pgn"] = "".join(to_pgn(record) for record in jsonl.scan(records))
    stages = []
    for index in range(len(state.stages)):
        lines = standings(plan, state, index)
        stem = "standings" if index == len(plan.stages) - 1 else f"stage-{index + 1}"
        files[f"{stem}.csv"] = export.to_csv(*export.standings_table(plan.stages[index], lines))
        if isinstance(plan.stages[index], PointsStage):
            files[f"{stem}.trf"] = export.to_trf(plan, state, index, lines)
        stages.append(export.describe_stage(plan, state, index, lines))
    files["results.json"] = json.dumps({"format": 1, "name": plan.name, "stages": stages}, indent=1)
    for name, text in files.items():
        try:
            (folder / name).write_text(text, encoding="utf-8", errors="replace", newline="")
        except OSError as error:
            notify(
                f"{folder / name}: cannot be written ({error.strerror}). Put that right, and add --resume."
            )
