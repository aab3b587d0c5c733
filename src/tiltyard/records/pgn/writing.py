"""Writing a game as PGN."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.games import Colour, Game, Termination, get_game
from tiltyard.games.chess import CHESS
from tiltyard.records.game import GameRecord

# The PGN standard has only these words. The exact ending goes in a tag of our own.
_TERMINATIONS = {
    Termination.FLAG: "time forfeit",
    Termination.MOVE_TIMEOUT: "time forfeit",
    Termination.INIT_TIMEOUT: "abandoned",
    Termination.CRASH: "abandoned",
    Termination.OUT_OF_MEMORY: "abandoned",
    Termination.BOTH_FAILED: "abandoned",
    Termination.ILLEGAL_MOVE: "rules infraction",
    Termination.MALFORMED_REPLY: "rules infraction",
    Termination.PLY_CAP: "adjudication",
    Termination.STOPPED: "unterminated",
    Termination.CANCELLED: "unterminated",
}
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_]")
_LONGEST_VALUE = 255
_WIDTH = 79
# Stands for a space at which a line must not break.
_GLUE = "\0"


def to_pgn(record: GameRecord, headers: Mapping[str, str] | None = None) -> str:
    """Ends in a blank line, so that games can be joined. It holds no agent's output, so it may be public."""
    if record.plugin:
        raise InputError(f"PGN is only for Chess and Breakthrough, and this game is {record.plugin.title}.")
    game = get_game(record.game)
    tags = _tags(record, game) | dict(headers or {})
    head = "".join(f'[{_NOT_IN_NAMES.sub("_", name)} "{_value(text)}"]\n' for name, text in tags.items())
    body = textwrap.fill(
        " ".join(_movetext(record, game)), _WIDTH, break_long_words=False, break_on_hyphens=False
    )
    # A line that begins with % is skipped by readers, and one with [ passes for a tag.
    body = re.sub(r"\n(?=[%\[])", " ", body)
    return f"{head}\n{body.replace(_GLUE, ' ')}\n\n"


def first_move_number(start_fen: str) -> int:
    fields = start_fen.split()
    return int(fields[5]) if len(fields) > 5 and fields[5].isdecimal() else 1


def _tags(record: GameRecord, game: Game) -> dict[str, str]:
    tags = {
        "Event": record.tags.get("event", "Tiltyard match"),
        "Site": record.tags.get("site", "?"),
        "Date": f"{record.started_at:%Y.%m.%d}" if record.started_at else "????.??.??",
        "Round": record.tags.get("round", str(record.number)),
        "White": record.white,
        "Black": record.black,
        "Result": record.result.value,
    }
    if game is not CHESS:
        tags["Variant"] = game.title
    if game is not CHESS or record.start_fen != game.start_fen:
        tags |= {"SetUp": "1", "FEN": record.start_fen}
    clocks = {
        colour: str(rules.clock or "-").removesuffix("+0")
        for colour in Colour
        if (rules := record.seats[colour].rules if colour in record.seats else record.rules)
    }
    if len(set(clocks.values())) == 1:
        tags["TimeControl"] = clocks.popitem()[1]
    else:
        tags |= {f"{colour.label}TimeControl": clock for colour, clock in clocks.items()}
    return tags | {
        "PlyCount": str(len(record.moves)),
        "Termination": _TERMINATIONS.get(record.termination, "normal"),
        "Ending": record.termination.value,
    }


def _movetext(record: GameRecord, game: Game) -> Iterator[str]:
    position = game.start(record.start_fen)
    number = first_move_number(record.start_fen)
    for move in record.moves:
        white = position.turn is Colour.WHITE
        yield f"{number}{'.' if white else '...'}{_GLUE}{position.notation(move.uci)}"
        position.push(move.uci)
        number += not white
        remarks = [] if move.clock_ms is None else [f"[%clk {_duration(move.clock_ms)}]"]
        remarks.append(f"[%emt {_duration(round(move.ms))}]")
        if move.substituted:
            remarks.append("substituted")
        yield f"{{ {' '.join(remarks)} }}".replace(" ", _GLUE)
    if reason := _one_line(record.reason).replace("{", "(").replace("}", ")").replace("[%", "[ %"):
        yield f"{{ {reason} }}"
    yield record.result.value


def _duration(ms: int) -> str:
    seconds, ms = divmod(max(ms, 0), 1000)
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}" + f".{ms:03}".rstrip("0").rstrip(
        "."
    )


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _value(text: str) -> str:
    return _one_line(text)[:_LONGEST_VALUE].replace("\\", "\\\\").replace('"', '\\"')
