"""Withdrawal, disqualification, and taking either back."""

from datetime import datetime

from tiltyard.competitions import steps
from tiltyard.competitions.state import Status
from tiltyard.league.accounts.models import User
from tiltyard.league.events import audit, fixtures
from tiltyard.league.events.models import Event, Registration
from tiltyard.league.events.states import load_state
from tiltyard.league.events.waking import changed


def set_status(
    event: Event, actor: User | None, registration: Registration, status: Status, reason: str, now: datetime
) -> None:
    """The caller holds the event's lock. Games that this forfeits are settled in the same transaction."""
    is_back = status is Status.ACTIVE
    registration.status, registration.reason = status, "" if is_back else reason
    registration.save(update_fields=["status", "reason"])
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
