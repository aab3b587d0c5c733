"""Who is expected in a competition, and which account is each of them."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime

from allauth.account.models import EmailAddress
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from tiltyard.league.accounts.models import User, verifies_addresses
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event, RosterRow
from tiltyard.league.events.organising import acting, require_organiser
from tiltyard.league.events.roster_file import read_roster

UNVERIFIED = (
    "This site has no mail server, so it cannot verify addresses. Whoever registers with a password and an "
    "address on the roster claims that row. Check that each account is the right person's."
)


@dataclass(frozen=True)
class Claim:
    row: RosterRow
    user: User | None
    is_verified: bool
    has_joined: bool


def replace(event: Event, actor: User, text: str, now: datetime) -> None:
    """Whoever has joined stays, even if they are no longer on it."""
    require_organiser(actor, event)
    people = read_roster(text)
    with acting(event, actor, even_when_final=True) as held:
        known = dict(held.roster.values_list("email", "user"))
        held.roster.all().delete()
        RosterRow.objects.bulk_create(
            RosterRow(event=held, user_id=known.get(person.email), **vars(person)) for person in people
        )
        for claim in claims(held):
            if claim.has_joined and claim.row.user_id is None:
                held.roster.filter(pk=claim.row.pk).update(user=claim.user)
        emails = {person.email for person in people}
        change = (
            f"{len(emails)} in all: {len(emails - known.keys())} added, {len(known.keys() - emails)} removed."
        )
        audit.record(held, actor, "roster", change, now, private=True)


def claims(event: Event) -> list[Claim]:
    """In the roster's order. It matches as `User.addresses` does."""
    emails, people = event.roster.values("email"), User.objects.filter(is_active=True)
    addresses = EmailAddress.objects.filter(verified=True, user__in=people).annotate(plain=Lower("email"))
    verified = {each.plain: each.user for each in addresses.filter(plain__in=emails).select_related("user")}
    claimants = people.annotate(plain=Lower("email")).filter(plain__in=emails)
    claimed: dict[str, User] = {} if verifies_addresses() else {each.plain: each for each in claimants}
    joined = set(event.memberships.values_list("user", flat=True))
    found = []
    for row in event.roster.select_related("user"):
        candidates = [user for user in (verified.get(row.email), row.user, claimed.get(row.email)) if user]
        user = min(candidates, key=lambda each: each.pk not in joined, default=None)
        is_verified = user is not None and (verifies_addresses() or user == verified.get(row.email))
        found.append(Claim(row, user, is_verified, user is not None and user.pk in joined))
    return found


def rows_of(user: User) -> QuerySet[RosterRow]:
    return RosterRow.objects.filter(Q(user=user) | Q(email__in=user.addresses()))


def as_text(event: Event) -> str:
    """For editing. It reads back as the same roster."""
    text = io.StringIO()
    rows = event.roster.values_list("email", "name", "roster_id")
    csv.writer(text, lineterminator="\n").writerows([("email", "name", "id"), *rows])
    return text.getvalue()
