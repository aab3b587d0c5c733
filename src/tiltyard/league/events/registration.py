"""Joining a competition, accepting its rules, teams, and leaving."""

from datetime import datetime

from django.contrib.auth.hashers import check_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet

from tiltyard.competitions.state import Status
from tiltyard.competitions.times import format_moment
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.names import clean_display_name
from tiltyard.league.entries.entering import find_league_entry, league_entry
from tiltyard.league.entries.models import Entrant, Entry
from tiltyard.league.events import audit, pins
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Membership, Registration, TeamInvitation
from tiltyard.league.events.waking import changed

_PASSWORD_TRIES, _PASSWORD_WINDOW_S = 10, 600
_OWN_WISH = "At their own wish."
_AFRESH = {"status": Status.ACTIVE, "reason": "", "left_freely": False}


def why_not_join(event: Event, user: User, now: datetime) -> str | None:
    if reason := _why_not_take_part(event, user, now):
        return reason
    capacity = event.plan.entry.capacity
    if capacity and event.registrations.active().count() >= capacity:
        return f"All {capacity} places are taken. One comes free if someone withdraws."
    return None if event.is_season else pins.why_not_qualified(event, user)


def join(
    event: Event, user: User, now: datetime, *, rules_version: int, team_name: str = "", password: str = ""
) -> Registration:
    """In a season this founds a team, or brings back their own. `rules_version` is the one that they read."""
    _refuse(why_not_join(event, user, now))
    if event.password_hash:
        spend("password attempts", f"{event.pk}:{user.pk}", _PASSWORD_TRIES, _PASSWORD_WINDOW_S)
        if not check_password(password.strip(), event.password_hash):
            raise RefusedError("That is not this competition's password. Ask its organisers for it.")
    entry = None if event.is_season else find_league_entry(user, event.plan.game)
    if entry and pins.has_moved_on(entry, pins.commit_to_pin(entry)):
        raise RefusedError("Your model repo has a new commit. Re-check ownership, and then qualify again.")
    with transaction.atomic():
        if entry:
            # So that no upload can slip in between the check and the pin.
            Entry.objects.select_for_update().get(pk=entry.pk)
        event = Event.objects.locked(event.pk)
        _refuse(why_not_join(event, user, now))
        _require_current_rules(event, rules_version)
        registration = _found_team(event, user, team_name, now) if event.is_season else _pin(event, user, now)
        _add_member(event, registration, user, now)
        audit.record(event, user, "joined", str(registration), now)
        changed(event)
    return registration


@transaction.atomic
def accept_rules(event: Event, user: User, rules_version: int, now: datetime) -> None:
    event = Event.objects.locked(event.pk)
    _require_current_rules(event, rules_version)
    membership = membership_of(event, user)
    membership.rules_accepted, membership.accepted_at = rules_version, now
    membership.save()


@transaction.atomic
def invite(event: Event, user: User, username: str, now: datetime) -> None:
    event = Event.objects.locked(event.pk)
    registration = _active_team(event, user)
    _refuse(why_closed(event, now))
    invited = User.objects.named(username.strip().lstrip("@")).filter(is_active=True).first()
    if invited is None or invited.is_guest:
        raise RefusedError(f"No full account is called “{username[:40]}”. They need to register first.")
    if event.memberships.filter(user=invited, registration__left_freely=False).exists():
        raise RefusedError(f"{invited.username} is already in a team here.")
    others = registration.memberships.count() + registration.invitations.exclude(user=invited).count()
    if others >= event.plan.entry.team_size:
        raise RefusedError(f"A team has at most {event.plan.entry.team_size} people, invitations included.")
    if registration.invitations.get_or_create(user=invited)[1]:
        audit.tell(User.objects.filter(pk=invited.pk), event, f"{registration} invites you to their team")


@transaction.atomic
def accept_invitation(invitation: TeamInvitation, rules_version: int, now: datetime) -> None:
    event = Event.objects.locked(invitation.registration.event_id)
    registration = event.registrations.active().filter(invitations=invitation).first()
    if registration is None:
        raise RefusedError("This invitation no longer stands.")
    _refuse(_why_not_take_part(event, invitation.user, now))
    _require_current_rules(event, rules_version)
    if registration.memberships.count() >= event.plan.entry.team_size:
        raise RefusedError("This team is full.")
    _add_member(event, registration, invitation.user, now)
    audit.record(event, invitation.user, "joined", str(registration), now, concerns=[registration.pk])


@transaction.atomic
def leave(event: Event, user: User, now: datetime) -> None:
    """The last member to leave withdraws the team."""
    event = Event.objects.locked(event.pk)
    membership = membership_of(event, user)
    registration = membership.registration
    if not event.is_live:
        raise RefusedError("There is nothing left to withdraw from.")
    _refuse(_ruling_against(event, user))
    if registration.memberships.count() > 1:
        audit.record(event, user, "left", str(registration), now, concerns=[registration.pk])
        registration.entrant.members.remove(user)
    else:
        # The last member stays the entrant's owner, who can read its source and logs, and bring it back.
        if registration.is_active:
            set_status(event, user, registration, Status.WITHDRAWN, _OWN_WISH, now, freely=True)
        event.registrations.filter(pk=registration.pk).update(rules_accepted=membership.rules_accepted)
    membership.delete()


def invitations_of(event: Event, user: User) -> QuerySet[TeamInvitation]:
    """Those to the user, and those from their team."""
    own_team = event.memberships.filter(user=user).values("registration")
    return TeamInvitation.objects.filter(
        Q(user=user) | Q(registration__in=own_team), registration__event=event
    )


def membership_of(event: Event, user: User) -> Membership:
    membership = event.membership_of(user)
    if membership is None:
        raise RefusedError(f"You have not joined {event}. Join on its page first.")
    return membership


def why_closed(event: Event, now: datetime) -> str | None:
    plan = event.plan
    if plan.entry.opens and now < plan.entry.opens:
        return f"Registration opens on {format_moment(plan.entry.opens, plan.zone)}."
    closes = plan.registration_closes
    if closes and now >= closes:
        return f"Registration closed on {format_moment(closes, plan.zone)}."
    begun = event.stages.all()
    is_past_entry = any(
        stage.plan.format != plan.stages[0].format or not plan.takes_late_entries for stage in begun
    )
    return "Registration has closed." if is_past_entry or not event.is_live else None


def _why_not_take_part(event: Event, user: User, now: datetime) -> str | None:
    if user.is_guest:
        return "Guests cannot enter competitions. Register a full account first."
    if event.has_on_staff(user):
        return "You are one of this competition's judges or organisers, so you cannot take part."
    membership = event.membership_of(user)
    if membership and membership.registration.is_active:
        return "You have already joined."
    return _ruling_against(event, user) or why_closed(event, now)


def _ruling_against(event: Event, user: User) -> str | None:
    """Neither leaving nor a new team is a way round it."""
    own = event.registrations.filter(entrant__members=user)
    if own.active().exists() or (ruled := own.filter(left_freely=False).first()) is None:
        return None
    return f"{ruled} is {ruled.status}. Only an organiser can undo that."


def _require_current_rules(event: Event, rules_version: int) -> None:
    if rules_version != event.rules_version:
        raise RefusedError(
            f"The rules are now at version {event.rules_version}. Read them, and accept those."
        )


def _active_team(event: Event, user: User) -> Registration:
    registration = membership_of(event, user).registration
    if not (event.is_season and registration.is_active):
        raise RefusedError("Only a team that is taking part can invite.")
    return registration


def _found_team(event: Event, user: User, written: str, now: datetime) -> Registration:
    try:
        name = clean_display_name(written or user.agent_name or user.username)
    except ValidationError as error:
        raise RefusedError(f"Team name: {' '.join(error.messages)}") from None
    own = event.registrations.filter(left_freely=True, entrant__members=user)
    former = next((each.pk for each in own if str(each).casefold() == name.casefold()), 0)
    in_use = event.registrations.listed().exclude(pk=former).values_list("entrant__name", flat=True)
    if name.casefold() in {each.casefold() for each in in_use}:
        raise RefusedError(f"Another team here is called “{name}”. Choose another name.")
    if event.registrations.filter(pk=former).update(**_AFRESH, joined_at=now):
        return event.registrations.get(pk=former)
    entrant = Entrant.objects.create(kind=Entrant.Kind.TEAM, name=name, created_at=now)
    entry = entrant.entries.create(competition=event.competition, game_type=event.plan.game, created_at=now)
    return event.registrations.create(entrant=entrant, entry=entry, joined_at=now)


def _pin(event: Event, user: User, now: datetime) -> Registration:
    entry = league_entry(user, event.plan.game)
    fields = {"entry": entry, "version": entry.current, "pinned": True, "commit": pins.commit_to_pin(entry)}
    afresh = _AFRESH | {"joined_at": now}
    return event.registrations.update_or_create(entrant=entry.entrant, defaults=fields | afresh)[0]


def _add_member(event: Event, registration: Registration, user: User, now: datetime) -> None:
    # In a team that they withdrew.
    event.memberships.filter(user=user).delete()
    event.memberships.create(
        user=user, registration=registration, rules_accepted=event.rules_version, accepted_at=now
    )
    registration.entrant.members.add(user)
    event.roster.filter(email__in=user.addresses()).exclude(user__in=event.memberships.values("user")).update(
        user=user
    )
    user.team_invitations.filter(registration__event=event).delete()


def _refuse(reason: str | None) -> None:
    if reason:
        raise RefusedError(reason)
