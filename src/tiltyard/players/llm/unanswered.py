"""The requests that a server of ours kept failing on. Referees leave them for whoever started it."""

import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from tiltyard.intake.llm.agents import Connection, Sampling

_MOST_READ = 16


class Question(BaseModel):
    model_config = ConfigDict(frozen=True)

    prompt: str
    sampling: Sampling
    # How the server failed on it.
    fault: str = ""


TRIVIAL = Question(prompt="Hi", sampling=Sampling(max_tokens=1))


def note_unanswered(connection: Connection, question: Question) -> None:
    if connection.unanswered:
        with suppress(OSError):
            Path(connection.unanswered, uuid.uuid4().hex).write_bytes(question.model_dump_json().encode())


def read_unanswered(connection: Connection) -> list[Question]:
    """The earliest, since a server that has died fails on everything."""
    files = Path(connection.unanswered).iterdir() if connection.unanswered else ()
    questions = []
    for file in sorted(files, key=lambda each: each.stat().st_mtime_ns)[:_MOST_READ]:
        with suppress(ValueError):
            questions.append(Question.model_validate_json(file.read_bytes()))
    return list(dict.fromkeys(questions))
