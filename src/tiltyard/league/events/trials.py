"""Until the lock, each team's newest version plays the gauntlet on seeds of its own. It does not count."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Q

from tiltyard.competitions.gauntlet import Card, Leg, score_card, trial_legs
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet
from tiltyard.competitions.times import format_moment
from tiltyard.games import Colour, Result, Termination
from tiltyard.league.entries.models import Version
from tiltyard.league.events import references
from tiltyard.league.events.fixtures import BATCH
from tiltyard.league.events.models import Event, Registration, Trial, TrialGame
from tiltyard.league.events.waking import wake
from tiltyard.league.jobs.models import Worker
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import stop_game

# A larger gauntlet is tried with fewer games against each opponent.
MOST_GAMES = 200
_AT_ONCE_FOR_A_TEAM = 4


@dataclass(frozen=True)
class Standing:
    version: Version
    rules: Gauntlet
    card: Card
    games: list[TrialGame]

    @property
    def total(self) -> int:
        return self.rules.games * len(self.rules.opponents)

    @property
    def played(self) -> int:
        return sum(self.card.played.values())

    @property
    def cancelled(self) -> int:
        return sum(game.is_over and game.points is None for game in self.games)

    @property
    def needs(self) -> list[str]:
        return list(map(str, self.card.needs))

    @property
    def by_opponent(self) -> list[tuple[str, float, int, list[TrialGame]]]:
        return [
            (name, points, self.card.played[name], [game for game in self.games if game.opponent == name])
            for name, points in self.card.points.items()
        ]


def gauntlet_of(plan: Plan) -> Gauntlet | None:
    """The stage as it is tried, if one is."""
    rules = next((stage for stage in plan.stages if isinstance(stage, Gauntlet)), None)
    if rules is None or not plan.entry.lock:
        return None
    return rules.model_copy(update={"games": min(rules.games, MOST_GAMES // len(rules.opponents) // 2 * 2)})


def standing_of(team: Registration) -> Standing | None:
    """None until the version that plays has begun its trial."""
    rules = gauntlet_of(team.event.plan)
    trial = Trial.objects.filter(registration=team, version=team.version).first() if rules else None
    if rules is None or trial is None or trial.terms != _terms(team.event, rules):
        return None
    games = list(trial.games.all())
    card = score_card(rules, ((game.opponent, game.points) for game in games if game.points is not None))
    return Standing(trial.version, rules, card, games)


def why_none(team: Registration, now: datetime) -> str:
    event = team.event
    if team.version_id is None:
        return "Each version that passes its check gets a trial, which shows how far it is from the mark."
    if now < event.plan.start:
        return f"Trials begin on {format_moment(event.plan.start, event.plan.zone)}."
    if references.missing(event):
        return "The trial begins once the organisers have added its opponents."
    return "Trials are paused." if event.paused else "The trial is about to begin."


@transaction.atomic
def tend(event_id: int, now: datetime) -> bool:
    """Begins, ends and continues trials, up to a batch of games. Returns whether there may be more to do."""
    event = Event.objects.locked(event_id)
    rules = gauntlet_of(event.plan)
    if rules is None:
        return False
    terms = _terms(event, rules) if event.is_live and now >= event.plan.start else ""
    able = event.registrations.active().exclude(version=None) if terms else ()
    teams = {team.pk: team for team in able if team.lock and now < team.lock}
    trials = Trial.objects.filter(registration__event=event)
    current = {
        trial.registration_id: trial.pk
        for trial in trials.filter(terms=terms, registration__in=teams)
        if trial.version_id == teams[trial.registration_id].version_id
    }
    running = Game.objects.unfinished().filter(trial_game__trial__in=trials)
    if outdated := list(running.exclude(trial_game__trial__in=current.values())[:BATCH]):
        for game in outdated:
            stop_game(game, "This trial is over: versions have locked, or something has changed.", now=now)
        return True
    if not teams or event.paused:
        return False
    trials.filter(registration__in=teams.keys() - current.keys()).delete()
    Trial.objects.bulk_create(
        Trial(registration=team, version_id=team.version_id or 0, terms=terms, secret=secrets.token_hex(16))
        for team in teams.values()
        if team.pk not in current
    )
    # Enough to keep the workers busy, and few enough that a new version need not wait behind them.
    room = min(BATCH, 2 * Worker.objects.total_cores(now) + BATCH - running.count())
    counted = trials.filter(registration__in=teams).annotate(
        begun=Count("games"), open=Count("games", filter=Q(games__is_over=False))
    )
    waiting = counted.filter(begun__lt=rules.games * len(rules.opponents), open__lte=_AT_ONCE_FOR_A_TEAM - 2)
    chosen = list(waiting.order_by("open", "begun", "pk")[: max(room // 2, 0)])
    for trial in chosen:
        _play_next_deal(event, rules, trial)
    return bool(chosen)


def note_ending(game: Game) -> None:
    """One that was stopped is played again, if its trial goes on."""
    row = TrialGame.objects.filter(game=game).select_related("trial__registration").first()
    if row is None:
        return
    rows = TrialGame.objects.filter(pk=row.pk)
    if game.termination == Termination.STOPPED:
        rows.delete()
    else:
        colour = Colour(game.seats.get(version=row.trial.version_id).colour)
        points = Result(game.result).points(colour) if game.status == Game.Status.FINISHED else None
        rows.update(is_over=True, points=points)
    wake(row.trial.registration.event_id)


def _terms(event: Event, rules: Gauntlet) -> str:
    """Empty while an opponent cannot play."""
    plan, ready = event.plan, references.ready(event)
    wanted = [name for name in references.named_in(plan) if name in rules.opponents]
    if not ready.keys() >= set(wanted):
        return ""
    facts = (rules.opponents, rules.games, [ready[name].pk for name in wanted], plan.played.key)
    return hashlib.sha256(
        (repr(facts) + plan.model_dump_json(include={"rules", "openings"})).encode()
    ).hexdigest()


def _play_next_deal(event: Event, rules: Gauntlet, trial: Trial) -> None:
    """Its games are queued together, so that the first shows nothing of the second."""
    begun = set(trial.games.values_list("number", flat=True))
    legs = enumerate(trial_legs(event.plan.model_copy(update={"stages": (rules,)}), 0, trial.secret))
    left = [(number, leg) for number, leg in legs if number not in begun]
    for number, leg in left[:2]:
        if leg.deal == left[0][1].deal:
            trial.games.create(number=number, opponent=leg.opponent, game=_create(event, trial, leg))


def _create(event: Event, trial: Trial, leg: Leg) -> Game:
    plan, opponent = event.plan, references.version_named(event, leg.opponent)
    assert opponent is not None
    white, black = (trial.version, opponent) if leg.colour is Colour.WHITE else (opponent, trial.version)
    return create_game(
        Side(white),
        Side(black),
        kind=Game.Kind.SPARRING,
        competition=event.competition,
        rules=plan.rules,
        start_fen=leg.opening,
        seed=leg.seed,
        deal=f"{leg.deal:x}",
        tags={"event": f"{plan.name}: trial"},
        max_attempts=plan.attempts,
        replay_delay_s=round(plan.replay_after.total_seconds()),
    )
