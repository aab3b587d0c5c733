"""Making, joining and cancelling challenges. Each refusal is a RefusedError that says what to do."""

import secrets

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.games import Colour
from tiltyard.league.accounts.inbox import notices_about, notify
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import playable_version
from tiltyard.league.entries.models import Entry, Viewer
from tiltyard.league.lobby import seating
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.lobby.seating import Player
from tiltyard.league.lobby.terms import Terms, require_thinking_time
from tiltyard.league.play.models import Game, Seat

__all__ = ["Terms", "cancel_challenge", "create_challenge", "join_challenge", "may_rematch", "rematch"]

# ShiRi has a page, and rules, of her own.
HOUSE_OPPONENTS = ("random", "greedy", "search")
GONE = "That challenge has just been taken or withdrawn."


@transaction.atomic
def create_challenge(user: User, terms: Terms, opponent: Entry | None = None) -> Challenge:
    """The game starts at once against the house, or against an agent that is open on this clock."""
    entry = playable_version(user, terms.game_type).entry
    seating.lock([entry, opponent] if opponent else [entry])
    if opponent:
        seating.require_match(entry, opponent)
        if opponent.entrant.is_house and opponent.name.removeprefix("house:") not in HOUSE_OPPONENTS:
            raise RefusedError(f"{opponent.name} takes no challenges here.")
    rated = terms.rated and seating.can_be_rated(entry, opponent or entry)
    challenge = Challenge(entry=entry, opponent=opponent, colour=terms.colour, rated=rated, **terms.offer)
    if opponent and (accepting := _accepts_at_once(opponent, challenge)):
        seating.require_room(entry, opponent)
        _start(challenge, accepting, user)
        return challenge
    waiting = Challenge.objects.waiting().filter(entry__entrant=entry.entrant)
    if twin := waiting.filter(
        entry=entry, opponent=opponent, colour=terms.colour, rated=rated, **terms.offer
    ).first():
        return twin
    most = settings.SITE.limits.open_challenges
    if waiting.count() >= most:
        raise RefusedError(f"You have {most} open challenges, which is the limit. Cancel one first.")
    challenge.save()
    if opponent:
        clock = f"{challenge.minutes}+{challenge.increment_s}"
        offer = f"{entry.game.title}, {clock}, {'rated' if rated else 'unrated'}."
        page = reverse("lobby:join", args=[challenge.pk])
        text = f"{offer} A challenge stands for a day."
        notify(
            opponent.entrant.members.all(), f"{entry.name} challenges you", text, path=page, about=challenge
        )
    return challenge


@transaction.atomic
def join_challenge(user: User, challenge: Challenge, thinking_s: int | None = None) -> Game:
    require_thinking_time(thinking_s)
    entry = playable_version(user, challenge.entry.game_type).entry
    if challenge.opponent_id not in (None, entry.pk) and challenge.entry_id != entry.pk:
        raise PermissionDenied("That challenge is for someone else.")
    seating.lock([entry, challenge.entry])
    if not Challenge.objects.waiting().select_for_update().filter(pk=challenge.pk).first():
        raise RefusedError(GONE)
    seating.require_match(entry, challenge.entry)
    seating.require_room(entry, challenge.entry)
    game = _start(challenge, Player(entry, thinking_s), user)
    challengers = challenge.entry.entrant.members.all()
    notify(challengers, "Your challenge was accepted", path=game.get_absolute_url(), about=game)
    return game


def cancel_challenge(user: User, challenge: Challenge) -> None:
    """Withdraws the user's own, or declines one made to them."""
    parties = filter(None, (challenge.entry, challenge.opponent))
    if not (user.is_organiser or any(entry.entrant.is_owned_by(user) for entry in parties)):
        raise PermissionDenied("That challenge is not yours.")
    if not Challenge.objects.filter(pk=challenge.pk, started_at=None).delete()[0]:
        raise RefusedError(GONE)
    if challenge.opponent and challenge.opponent.entrant.is_owned_by(user):
        subject, challengers = (
            f"{challenge.opponent.name} declined your challenge",
            challenge.entry.entrant.members,
        )
        notify(challengers.all(), subject, path=reverse("lobby:home"), about=challenge.opponent.entrant)


def own_seat(game: Game, viewer: Viewer) -> Seat | None:
    seats = game.seats.all() if viewer.is_authenticated else ()
    return next((seat for seat in seats if seat.entry.entrant.user_id == viewer.pk), None)


def may_rematch(game: Game, viewer: Viewer) -> bool:
    return game.kind == Game.Kind.LOBBY and game.is_over and own_seat(game, viewer) is not None


@transaction.atomic
def rematch(user: User, game: Game) -> Challenge:
    """The same terms with the colours swapped. If the opponent has asked too, the game starts."""
    seat, clock = own_seat(game, user), game.rules.rule_set.clock
    if seat is None or clock is None or not may_rematch(game, user):
        raise PermissionDenied("A rematch is for the players of a Lobby game that is over.")
    seating.lock([seat.entry, seat.opponent])
    thinking_s = round(seat.thinking_s) if seat.thinking_s else None
    if offered := Challenge.objects.waiting().filter(rematch_of=game, entry=seat.opponent).first():
        join_challenge(user, offered, thinking_s)
        return offered
    minutes, increment_s, colour = (
        round(clock.base_s / 60),
        round(clock.increment_s),
        Colour(seat.colour).other,
    )
    terms = Terms(game.game_type, minutes, increment_s, thinking_s, colour.value, game.rated)
    challenge = create_challenge(user, terms, seat.opponent)
    challenge.rematch_of = game
    challenge.save(update_fields=["rematch_of"])
    return challenge


def _accepts_at_once(opponent: Entry, challenge: Challenge) -> Player | None:
    if opponent.entrant.is_house:
        return Player(opponent, None)
    # Only on its owner's clock: otherwise anyone could take a slow agent's rating at one minute a side.
    clock = {"minutes": challenge.minutes, "increment_s": challenge.increment_s}
    offers = Standing.objects.filter(entry=opponent, is_open=True, rated__in=(True, challenge.rated))
    standing = offers.filter(**clock).first()
    return Player(opponent, standing.thinking_s) if standing else None


def _start(challenge: Challenge, joiner: Player, by: User) -> Game:
    challenger = Player(challenge.entry, challenge.thinking_s)
    colour = secrets.choice(list(Colour)) if challenge.colour == "random" else challenge.colour
    white, black = (challenger, joiner) if colour == Colour.WHITE else (joiner, challenger)
    game = seating.start_game(white, black, challenge, rated=challenge.rated, by=by)
    challenge.game, challenge.started_at = game, timezone.now()
    challenge.save()
    notices_about(challenge).delete()
    return game
