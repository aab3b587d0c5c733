"""Reading PGN into game records, with the clocks that lichess, chess.com, cutechess and fastchess write."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from tiltyard.faults import InputError
from tiltyard.games import GAMES, Colour, DrawRules, Game, Position, Result, Termination
from tiltyard.games.chess import CHESS
from tiltyard.games.movetext import WrittenError, WrittenGame, play_through, split_games
from tiltyard.records.game import Failure, GameRecord, MoveRecord

_DURATION = r"(\d{1,6}(?::\d{1,2}){0,2}(?:\.\d{1,9})?)"
_CLOCK = re.compile(rf"\[%clk\s+{_DURATION}|\btl={_DURATION}s")
_ELAPSED = re.compile(rf"\[%emt\s+{_DURATION}|(?:^\s*|/\d{{1,4}}\s+){_DURATION}s\b")
_TIME_CONTROL = re.compile(rf"{_DURATION}(?:\+{_DURATION})?")
_COMMANDS = re.compile(r"\[%[^][]*\]")
_STANDARD = ("", "standard", "normal", "from position", "fromposition")
# What the Termination tag or the last comment says, in each program's words.
_WORDS = {
    Termination.FLAG: ("time forfeit", "on time", "timeout"),
    Termination.ILLEGAL_MOVE: ("illegal move", "rules infraction"),
    Termination.CRASH: ("disconnects", "stalled connection", "connection stalls"),
    Termination.THREEFOLD_REPETITION: ("repetition",),
}
_FAILURES = {
    Termination.FLAG, Termination.ILLEGAL_MOVE, Termination.CRASH, Termination.MALFORMED_REPLY,
    Termination.OUT_OF_MEMORY, Termination.MOVE_TIMEOUT, Termination.INIT_TIMEOUT,
}  # fmt: skip


def parse_pgn(text: str, source: str, on_problem: Callable[[str], None]) -> Iterator[GameRecord]:
    """Games are numbered from 1. One that cannot be read is reported, and the others go on."""
    for number, written in enumerate(split_games(text), 1):
        try:
            yield _to_record(written, number)
        except InputError as error:
            line = error.line if isinstance(error, WrittenError) else written.line
            players = " vs ".join(_name(written, colour) for colour in Colour)
            on_problem(f"{source}, line {line}: game {number} ({players}): {error}")


def _to_record(written: WrittenGame, number: int) -> GameRecord:
    game = _game_of(written)
    start_fen, moves, _ = play_through(written, game)
    position = game.start(start_fen)
    for move in moves:
        position.push(move)
    result = _result(written, position)
    termination, reason = _ending(written, position, result)
    failures = []
    if termination in _FAILURES:
        losers = {Result.WHITE_WINS: Colour.BLACK, Result.BLACK_WINS: Colour.WHITE}
        colour = losers.get(result, position.turn)
        failures.append(
            Failure(colour=colour, kind=termination, ply=len(moves), fen=position.fen(), reason=reason)
        )
    return GameRecord(
        number=number,
        game=game.name,
        white=_name(written, Colour.WHITE),
        black=_name(written, Colour.BLACK),
        start_fen=start_fen,
        result=result,
        termination=termination,
        reason=reason,
        moves=list(_timed(written, moves)),
        failures=failures,
    )


def _name(written: WrittenGame, colour: Colour) -> str:
    name = written.tags.get(colour.label, "").strip()[:200]
    return colour.label if name in ("", "?") else name


def _game_of(written: WrittenGame) -> Game:
    variant = written.tags.get("Variant", "").strip().lower()
    if variant in _STANDARD:
        return CHESS
    if variant not in GAMES:
        raise InputError(f"the variant {variant[:40]!r} is not one that Tiltyard plays.")
    return GAMES[variant]


def _result(written: WrittenGame, position: Position) -> Result:
    for said in (written.result, written.tags.get("Result")):
        if said in ("1-0", "0-1", "1/2-1/2"):
            return Result(said)
    ending = position.ending(DrawRules(5, 150))
    return ending.result if ending and not written.result else Result.NONE


def _ending(written: WrittenGame, position: Position, result: Result) -> tuple[Termination, str]:
    comment = " ".join(_COMMANDS.sub("", written.moves[-1].comment).split()) if written.moves else ""
    said = written.tags.get("Termination", "").strip()
    with suppress(ValueError):
        ours = Termination(written.tags.get("Ending", ""))
        return ours, comment.removeprefix("substituted").strip()[:300] or _sentence(ours)
    ending = position.ending(DrawRules())
    if ending and ending.result is result:
        return ending.termination, ending.reason
    if result is Result.NONE:
        return Termination.STOPPED, "The game was not finished."
    # An engine's last comment ends in the cause. A person's may mention anything.
    cause = comment.rpartition(", ")[2] if _ELAPSED.search(comment) else ""
    for termination, phrases in _WORDS.items():
        if any(phrase in f"{said} {cause}".lower() for phrase in phrases):
            return termination, _sentence(cause or said)
    # Records have no ending for an agreed or adjudicated game. The nearest are used, and the reason is exact.
    nearest = Termination.PLY_CAP if result is Result.DRAW else Termination.RESIGNATION
    if said.lower() not in ("", "normal"):
        return nearest, _sentence(cause or said)
    if result is Result.DRAW:
        return nearest, "The game was drawn."
    return nearest, f"{'White' if result is Result.WHITE_WINS else 'Black'} won."


def _sentence(text: str) -> str:
    if isinstance(text, Termination) or text.islower():
        text = text.replace("_", " ").capitalize()
    return text[:300].removesuffix(".") + "."


def _timed(written: WrittenGame, moves: list[str]) -> Iterator[MoveRecord]:
    """Sites give the clock and engine matches the time taken. Each gives the other, with the time control."""
    control = _TIME_CONTROL.fullmatch(written.tags.get("TimeControl", "").strip())
    base_ms = _milliseconds(control[1]) if control else None
    increment_ms = _milliseconds(control[2] or "0") if control else 0
    clocks_ms = [base_ms, base_ms]
    for ply, (move, uci) in enumerate(zip(written.moves, moves, strict=True)):
        before = clocks_ms[ply % 2]
        clock_ms, ms = _find(_CLOCK, move.comment), _find(_ELAPSED, move.comment)
        if before is not None and ms is None and clock_ms is not None:
            # Lichess starts the clocks after each side's first move.
            ms = 0 if ply < 2 and clock_ms == before else max(0, before + increment_ms - clock_ms)
        elif before is not None and clock_ms is None and ms is not None:
            clock_ms = max(0, before - ms) + increment_ms
        if clock_ms is not None:
            clocks_ms[ply % 2] = clock_ms
        substituted = "] substituted" in move.comment
        yield MoveRecord(uci=uci, ms=ms or 0, clock_ms=clock_ms, substituted=substituted)


def _find(pattern: re.Pattern[str], comment: str) -> int | None:
    found = pattern.search(comment)
    return _milliseconds(found[1] or found[2]) if found else None


def _milliseconds(duration: str) -> int:
    return round(
        1000 * sum(float(part) * 60**power for power, part in enumerate(reversed(duration.split(":"))))
    )
