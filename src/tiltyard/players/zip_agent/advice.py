"""The mistakes that only the authors of zip agents make."""

from tiltyard.games import Termination
from tiltyard.players import python_advice
from tiltyard.players.mishap import Mishap

_FUNCTIONS = "`def get_move(fen, time_left_ms):` or `def choose_move(turn):`"
_MISTAKES = (
    (
        r"^FileNotFoundError",
        "Put the file in the zip, and open it as `Path(__file__).parent / 'name'`. Letter case matters.",
    ),
    (
        r"'Turn' object has no attribute",
        "turn has seat, view, legal_moves, time_left_ms, increment_ms and state.",
    ),
)


def advise(mishap: Mishap) -> str | None:
    raised = python_advice.raised_in(mishap) if mishap.kind is Termination.CRASH else None
    if raised and raised.is_wrong_call and "missing" in raised.summary:
        return f"Use exactly {_FUNCTIONS}. For a champion, add `def load(ctx):` instead."
    if raised and "NoneType" in raised.summary and ".state" in raised.source:
        return "turn.state is None in a game with chance or hidden information. Work from turn.view."
    return python_advice.advise(mishap, _FUNCTIONS, _MISTAKES)
