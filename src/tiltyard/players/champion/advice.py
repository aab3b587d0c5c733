"""The mistakes that only the authors of champions make."""

import re

from tiltyard.games import Termination
from tiltyard.players import python_advice
from tiltyard.players.mishap import Mishap

_FUNCTIONS = "`def load(ctx):` and `def get_move(state, fen, player):`"
_MISTAKES = (
    (
        r"^FileNotFoundError",
        "Build the path in load: `ctx.model_dir / 'name'` for a file beside your code, or "
        "`ctx.data_dir / 'name'` for one in your data. Letter case matters.",
    ),
    (r"SimpleNamespace", "ctx has only `ctx.model_dir`, `ctx.data_dir` and `ctx.game_type`."),
    (
        r"for \+: 'PosixPath' and 'str'",
        "ctx's folders are paths. Join with a slash, as in `ctx.model_dir / 'name'`.",
    ),
)


def advise(mishap: Mishap) -> str | None:
    raised = python_advice.raised_in(mishap) if mishap.kind is Termination.CRASH else None
    if raised and "NoneType" in raised.summary:
        if "data_dir" in raised.source and mishap.seat.agent.data is None:
            return (
                "`ctx.data_dir` is None, because there is no data. For a file beside your code, use "
                "`ctx.model_dir`. Otherwise give a data folder with --data or, on a site, a data repo."
            )
        if re.search(r"\bstate\b", raised.source):
            return "state is whatever load returned. If that is None, end load with a `return`."
    return python_advice.advise(mishap, _FUNCTIONS, _MISTAKES)
