"""Reading PGN into game records."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from tiltyard.games import Colour, DrawRules, Position, Result, Termination
from tiltyard.games.movetext import WrittenGame, split_games
from tiltyard.games.written_moves import WrittenError, game_of, play_through
from tiltyard.records.game import Failure, GameRecord, MoveRecord
from tiltyard.records.pgn.clocks import is_timed, times_of

_COMMANDS = re.compile(r"\[%[^][]*\]")
# fastchess quotes what an engine said.
_QUOTED_VALUE = re.compile(r'\b\w{1,20}="[^"]*"')
# A cause may begin with a player's name, which is all that comes before its last verb.
_NAME = re.compile(r"^.*(?:(?<!\w)(?=(?:won|wins|loses|makes|resigns|mates|disconnects)\b)|'s )")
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
    """Games are numbered from 1. One that cannot be read is reported, as is a part that is left out."""
    for number, written in enumerate(split_games(text), 1):
        try:
            record, problems = _to_record(written, number)
        except WrittenError as error:
            record, problems = None, [(error.line, str(error))]
        players = " vs ".join(_name(written, colour) for colour in Colour)
        for line, problem in problems:
            on_problem(f"{source}, line {line}: game {number} ({players}): {problem}")
        if record:
            yield record


def _to_record(written: WrittenGame, number: int) -> tuple[GameRecord, list[tuple[int, str]]]:
    game = game_of(written)
    # Older fastchess writes the illegal move that lost the game as if it had been played.
    played = play_through(
        written, game, may_end_illegally=_stated_ending(written) is Termination.ILLEGAL_MOVE
    )
    start_fen, moves = played.start_fen, played.moves
    position = game.start(start_fen)
    comments = [move.comment for move in written.moves]
    times = times_of(written.tags, comments, position.turn)
    for move in moves:
        position.push(move)
    result = _result(written, position)
    termination, reason = _ending(written, position, result)
    if played.ends_at_null_move:
        reason += " The moves from a null move on are left out."
    failures = []
    if termination in _FAILURES:
        losers = {Result.WHITE_WINS: Colour.BLACK, Result.BLACK_WINS: Colour.WHITE}
        colour = losers.get(result, position.turn)
        failures.append(
            Failure(colour=colour, kind=termination, ply=len(moves), fen=position.fen(), reason=reason)
        )
    record = GameRecord(
        number=number,
        game=game.name,
        white=_name(written, Colour.WHITE),
        black=_name(written, Colour.BLACK),
        start_fen=start_fen,
        result=result,
        termination=termination,
        reason=reason,
        moves=[
            MoveRecord(uci=uci, ms=ms, clock_ms=clock_ms, substituted="] substituted" in comment)
            for uci, comment, (ms, clock_ms) in zip(moves, comments, times, strict=False)
        ],
        failures=failures,
    )
    return record, played.left_out


def _name(written: WrittenGame, colour: Colour) -> str:
    name = written.tags.get(colour.label, "").strip()[:200]
    return colour.label if name in ("", "?") else name


def _result(written: WrittenGame, position: Position) -> Result:
    for said in (written.tags.get("Result", "").strip(), written.result):
        if said in ("1-0", "0-1", "1/2-1/2"):
            return Result(said)
    ending = position.ending(DrawRules(5, 150))
    return ending.result if ending and not written.result else Result.NONE


def _last_words(written: WrittenGame) -> tuple[str, str, str]:
    """The Termination tag, the last comment, and the cause that the comment ends in."""
    comment = " ".join(_COMMANDS.sub("", written.moves[-1].comment[:10_000]).split()) if written.moves else ""
    # An engine's last comment ends in the cause. A person's may mention anything.
    cause = _QUOTED_VALUE.sub("", comment).rpartition(", ")[2] if is_timed(comment) else ""
    return written.tags.get("Termination", "").strip(), comment, cause


def _stated_ending(written: WrittenGame) -> Termination | None:
    said, _, cause = _last_words(written)
    words = f"{_NAME.sub('', said)} {_NAME.sub('', cause)}".lower()
    return next((kind for kind, phrases in _WORDS.items() if any(each in words for each in phrases)), None)


def _ending(written: WrittenGame, position: Position, result: Result) -> tuple[Termination, str]:
    said, comment, cause = _last_words(written)
    with suppress(ValueError):
        ours = Termination(written.tags.get("Ending", ""))
        return ours, comment.removeprefix("substituted").strip()[:300] or _sentence(ours)
    ending = position.ending(DrawRules())
    if ending and ending.result is result:
        return ending.termination, ending.reason
    if result is Result.NONE:
        return Termination.STOPPED, "The game was not finished."
    if stated := _stated_ending(written):
        return stated, _sentence(cause or said)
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
