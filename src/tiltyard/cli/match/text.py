"""What a match says, in words."""

import math
import os
import shlex
import subprocess
import textwrap
from pathlib import Path

from tiltyard.games import Colour, get_game
from tiltyard.records.game import Failure, GameRecord
from tiltyard.scoring.sprt import Sprt, Verdict
from tiltyard.scoring.sprt_length import games_left
from tiltyard.scoring.tally import Tally
from tiltyard.workbench.match.playing import Match

_OUTPUT_LINES = 30


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def heading(title: str, match: Match, concurrency: int) -> str:
    clock = match.rules.clock or "no clock"
    games = f"{'up to ' if match.test else ''}{count(match.games, 'game')} of {get_game(match.game).title}"
    at_once = f", {concurrency} at once" if concurrency > 1 else ""
    return f"{title}: {games}{at_once} ({match.rules.name} rules, {clock}, seed {match.seed})"


def forecast(match: Match, tally: Tally, at_once: int) -> str:
    """Before any game there is only the clock to go by."""
    from tiltyard.competitions.forecast import game_time, roughly

    games, expected = match.games - tally.games, ""
    if match.test:
        needed, more = games_left(match.test, tally.pairs, tally.llr), " more" * bool(tally.games)
        expected = (
            f"Expect about {needed:,}{more} games for a verdict, and fewer if the difference is large. "
        )
        games = min(games, needed)
    time = roughly(math.ceil(games / at_once) * game_time(match.rules))
    return f"{expected}If the agents use their whole clocks, {games:,} games take about {time}."


def game_line(record: GameRecord) -> str:
    return f"Game {record.number}: {record.white} vs {record.black}  {record.result}  {record.reason}"


def failure_lines(record: GameRecord, failure: Failure, records: Path | None) -> list[str]:
    from tiltyard.workbench.replay import needs_file

    kind = failure.kind.replace("_", " ")
    lines = [
        f"  {record.name_of(failure.colour)} failed in game {record.number} at ply {failure.ply} ({kind}): "
        f"{failure.reason}",
        textwrap.indent(f"Position:\n{failure.fen}", "  ") if record.plugin else f"  FEN: {failure.fen}",
        *(f"  It tried: {tried}" for tried in [failure.notes.get("tried")] if tried),
    ]
    seat = record.seats.get(failure.colour)
    if output := (failure.output or (seat.output if seat else "")).strip("\n"):
        lines += [
            "  Its last output:",
            textwrap.indent("\n".join(output.split("\n")[-_OUTPUT_LINES:]), "    "),
        ]
    if records and seat and seat.bundle and _to_move(record, failure.ply) is failure.colour:
        lines.append(
            f"  To see it again: "
            f"tiltyard replay {quoted(records)} --number {record.number} --ply {failure.ply}"
            + (" --game FILE" if needs_file(record) else "")
        )
    return lines


def _to_move(record: GameRecord, ply: int) -> Colour | None:
    from tiltyard.workbench.replay import position_at

    if not record.plugin:
        return position_at(record, ply).turn
    shown = record.moves[ply - 1].shown if ply else record.start
    return None if shown is None else Colour.BLACK if shown.to_move else Colour.WHITE


def running_score(tally: Tally) -> str:
    score = f"+{tally.wins} ={tally.draws} -{tally.losses}"
    if not tally.test:
        return score
    return f"{score}  Elo {tally.elo.elo:+z.0f} ±{tally.elo.margin:.0f}  {_llr(tally.test, tally)}"


def summary(match: Match, tally: Tally) -> list[str]:
    if not tally.games:
        return []
    first, second = match.first.agent.name, match.second.agent.name
    results = [count(tally.wins, "win"), count(tally.draws, "draw"), count(tally.losses, "loss", "losses")]
    if tally.void:
        results.append(f"{tally.void:,} void")
    points = (f"{wins + tally.draws / 2:.1f}".removesuffix(".0") for wins in (tally.wins, tally.losses))
    endings = (
        f"{number:,} {ending.replace('_', ' ')}" for ending, number in tally.terminations.most_common()
    )
    lines = ["", f"Score: {first} {' - '.join(points)} {second} ({', '.join(results)})"]
    if tally.games > tally.void:
        lines.append(f"Elo of {first}: {tally.elo}")
    lines.append(f"Endings: {', '.join(endings)}")
    if tally.test:
        lines += [f"Pairs that gave 0, 0.5, 1, 1.5 and 2 points: {tally.pairs}", _llr(tally.test, tally)]
    return lines


def verdict(match: Match, test: Sprt, tally: Tally) -> str:
    new, old = match.first.agent.name, match.second.agent.name
    unit = "normalized Elo" if test.normalized else "Elo"
    if tally.verdict is None:
        return f"No verdict: these games do not show whether {new} is stronger than {old}."
    if tally.verdict is Verdict.ELO1:
        if test.elo0 < 0:
            finding = f"is not weaker than {old} by as much as {-test.elo0:g} {unit}"
        else:
            finding = f"is stronger than {old}" + (f" by more than {test.elo0:g} {unit}" if test.elo0 else "")
        risk = f"A gain of {test.elo0:g} would pass {100 * test.alpha:g}% of the time."
    else:
        if tally.elo.high < 0 or test.elo1 <= 0:
            finding = f"is weaker than {old}"
        else:
            finding = f"is not clearly stronger than {old}: any gain is less than {test.elo1:g} {unit}"
        risk = f"A gain of {test.elo1:g} would fail {100 * test.beta:g}% of the time."
    return f"Verdict: {new} {finding}. {risk}"


def _llr(test: Sprt, tally: Tally) -> str:
    return f"LLR {tally.llr:+z.2f} (fails at {test.lower:+.2f}, passes at {test.upper:+.2f})"
