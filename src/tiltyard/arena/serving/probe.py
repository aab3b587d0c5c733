"""Starts one model on a new server, by itself, and sees whether it can answer."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.arena.serving.limits import allot
from tiltyard.arena.serving.process import ServerFailed, ServerProcess, connection_to
from tiltyard.arena.serving.settings import ServerSettings
from tiltyard.faults import PlatformFault
from tiltyard.intake.llm.model import Model
from tiltyard.players.llm.http import OverContext, Unavailable, complete
from tiltyard.players.llm.unanswered import TRIVIAL, Question

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor

_ANSWER_LIMIT_S = 300


def probe(
    supervisor: "Supervisor",
    model: Model,
    settings: ServerSettings,
    questions: Sequence[Question],
    stop: threading.Event,
) -> str | None:
    """How the server broke, or None if it answered everything.

    Raises PlatformFault for an outcome that says nothing about the model, such as slowness or lack of memory.
    """

    def tend() -> None:
        if stop.is_set():
            raise PlatformFault("The worker was shut down.")

    with (
        allot(supervisor, settings, 1, alone=False, stop=stop) as allotment,
        tempfile.TemporaryDirectory(prefix="tiltyard-") as folder,
    ):
        address = Path(folder, "server")
        connection = connection_to(address)
        server = ServerProcess(settings, model, address, 0, allotment)
        try:
            server.wait_until_ready(stop)
            for question in (TRIVIAL, *questions):
                complete(connection, question.prompt, question.sampling, _ANSWER_LIMIT_S, tend)
            return None
        except ServerFailed as error:
            failure = error
        except (TimeoutError, OverContext):
            raise PlatformFault(f"{model.name} was too slow, or has too short a context.") from None
        except (Unavailable, PlatformFault) as error:
            tend()
            failure = server.fail(f"failed on a request: {str(error).rstrip('.')}")
        finally:
            server.stop()
    if failure.is_excused:
        raise failure
    return str(failure)
