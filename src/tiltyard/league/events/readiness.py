"""What organisers have still to do before a competition can go as planned."""

from dataclasses import dataclass

from tiltyard.league.events import references
from tiltyard.league.events.models import Event


@dataclass(frozen=True)
class Task:
    text: str
    # Of the page on which to do it.
    route: str


def tasks_of(event: Event) -> list[Task]:
    tasks = [
        Task(
            f"The file names the reference agent “{name}”, and none of that name has passed its check.",
            "events:references",
        )
        for name in references.missing(event)
    ]
    if event.plan.is_private and not (event.roster.exists() or event.invited.exists()):
        tasks.append(
            Task(
                "It is private, and nobody is on its roster or invited, so nobody can join.", "events:roster"
            )
        )
    return tasks if event.is_live else []
