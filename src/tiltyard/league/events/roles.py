"""The people whom organisers name: a competition's own organisers, its judges, and those invited to it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event
from tiltyard.league.events.organising import acting


@dataclass(frozen=True)
class Role:
    # Also the action in the log.
    plural: str
    # As in "you are now a judge".
    holder: str
    summary: str
    # The relation that holds them.
    people: Callable[[Event], Any]
    is_staff: bool = True


ROLES = {
    "organiser": Role(
        "organisers",
        "an organiser",
        "They can do all that you can here, and nothing elsewhere on the site.",
        lambda event: event.competition.organisers,
    ),
    "judge": Role(
        "judges",
        "a judge",
        "They read the source of flagged agents, as organisers can.",
        lambda event: event.judges,
    ),
    "invitee": Role(
        "invited",
        "invited",
        "They can see it and join it without being on the roster.",
        lambda event: event.invited,
        is_staff=False,
    ),
}


def set_role(event: Event, actor: User, name: str, username: str, has_it: bool, now: datetime) -> None:
    role = ROLES[name]
    with acting(event, actor) as held:
        user = User.objects.named(username.strip().lstrip("@")).filter(is_guest=False).first()
        if user is None:
            raise RefusedError(f"No full account is called “{username[:40]}”.")
        if has_it and role.is_staff and held.membership_of(user):
            raise RefusedError(
                f"{user.username} takes part, and {role.holder} reads rivals' code. Choose someone else."
            )
        people = role.people(held)
        if people.filter(pk=user.pk).exists() == has_it:
            return
        (people.add if has_it else people.remove)(user)
        detail = f"{'Added' if has_it else 'Removed'} {user.username}."
        audit.record(held, actor, role.plural, detail, now, private=not role.is_staff)
        headline = f"you are {'now' if has_it else 'no longer'} {role.holder}"
        audit.tell(User.objects.filter(pk=user.pk).exclude(pk=actor.pk), held, headline)
