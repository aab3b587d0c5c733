"""Withdrawal, disqualification, and taking either back."""

from datetime import datetime

from tiltyard.competitions import steps
from tiltyard.competitions.state import Status
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.events import audit, fixtures
from tiltyard.league.events.models import Event, Registration
from tiltyard.league.events.states import load_state
from tiltyard.league.events.waking import changed

_CHANGES = {
    Status.ACTIVE: (Status.WITHDRAWN, Status.DISQUALIFIED),
    Status.WITHDRAWN: (Status.ACTIVE, Status.DISQUALIFIED),
    Status.DISQUALIFIED: (Status.ACTIVE,),
}


def changes_open_to(registration: Registration) -> tuple[Status, ...]:
    return _CHANGES[Status(registration.status)]


def set_status(
    event: Event,
    actor: User | None,
    registration: Registration,
    status: Status,
    reason: str,
    now: datetime,
    *,
    freely: bool = False,
) -> None:
    """The caller holds the event's lock. Games that this forfeits are settled in the same transaction."""
    registration.refresh_from_db()
    if status not in changes_open_to(registration):
        raise RefusedError(f"{registration} is already {registration.status}.")
    is_back = status is Status.ACTIVE
    registration.status, registration.reason = status, "" if is_back else reason
    registration.left_freely = freely
    registration.save(update_fields=["status", "reason", "left_freely"])
    registration.invitations.all().delete()
    audit.record(
        event,
        actor,
        "reinstated" if is_back else status.value,
        f"{registration}. {reason}".strip(),
        now,
        concerns=[registration.pk],
    )
    for step in steps.forfeits(load_state(event, whole=False)):
        fixtures.forfeit(step.fixture.id, step.result, now)
    changed(event)
