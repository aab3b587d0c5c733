"""What a Python agent's runner is told of parameters and profiling, and what is kept of its samples."""

import math

from pydantic import JsonValue

from tiltyard.files import MB, printable
from tiltyard.players.base import Seat

SAMPLES_BYTES = 8 * MB
_PROFILE_BYTES = 4 * MB


def experiment_config(seat: Seat, mount: str) -> dict[str, JsonValue]:
    """Empty for an agent that plays as it is."""
    if not (seat.agent.rewritten or seat.profile):
        return {}
    return {"experiment": {"mount": mount, "rewritten": {**seat.agent.rewritten}, "profile": seat.profile}}


def add_samples(profile: dict[str, float], stacks: object) -> None:
    """`stacks` comes from the sandbox, so it may be anything."""
    room = _PROFILE_BYTES - sum(map(len, profile))
    for written, ms in stacks.items() if isinstance(stacks, dict) else ():
        stack = printable(written)
        if isinstance(ms, float) and math.isfinite(ms) and ms > 0 and (stack in profile or len(stack) < room):
            room -= len(stack) * (stack not in profile)
            profile[stack] = round(profile.get(stack, 0) + min(ms, 1e8), 3)
