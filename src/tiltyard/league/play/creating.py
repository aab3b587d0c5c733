"""Putting a game in the queue."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from tiltyard.games import Colour
from tiltyard.league import statements
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Competition, Version
from tiltyard.league.jobs import Priority, Queue
from tiltyard.league.play import events
from tiltyard.league.play.jobs import play_game
from tiltyard.league.play.models import Game, Seat, StoredRules
from tiltyard.league.play.withholding import new_deal
from tiltyard.players.llm import CONTRACT as MODELS
from tiltyard.rulesets import RuleSet


@dataclass(frozen=True)
class Side:
    version: Version
    # The game's rules, unless this seat has a clock or limits of its own.
    rules: RuleSet | None = None
    thinking_s: float | None = None


@transaction.atomic
def create_game(
    white: Side,
    black: Side,
    *,
    kind: Game.Kind,
    rules: RuleSet,
    competition: Competition | None = None,
    rated: bool = False,
    start_fen: str | None = None,
    seed: int | None = None,
    deal: str = "",
    tags: Mapping[str, str] | None = None,
    created_by: User | None = None,
    max_attempts: int = 1,
    replay_delay_s: int = 0,
    delay_s: float = 0,
) -> Game:
    """Exactly these versions play. Whether they may is for the caller to ask first."""
    game_type = white.version.entry.game_type
    if black.version.entry.game_type != game_type:
        raise ValueError("The two versions are for different games.")
    if rated and white.version.entry_id == black.version.entry_id:
        raise ValueError("An entry cannot be rated against itself.")
    competition = competition or white.version.entry.competition
    played = competition.game(game_type)
    game = Game.objects.create(
        kind=kind,
        competition=competition,
        game_type=game_type,
        game_key=played.key if played.is_plugin else "",
        deal=(deal or new_deal()) if played.facts.secret else "",
        rules=StoredRules.objects.keep(rules),
        start_fen=start_fen or "",
        fen="" if played.is_plugin else start_fen or played.start_fen,
        seed=secrets.randbelow(2**31) if seed is None else seed % 2**31,
        rated=rated,
        tags=dict(tags or {}),
        created_by=created_by,
        max_attempts=max_attempts,
        replay_delay_s=replay_delay_s,
    )
    Seat.objects.bulk_create(
        Seat(
            game=game,
            colour=colour,
            entry=side.version.entry,
            version=side.version,
            opponent=other.version.entry,
            rules=StoredRules.objects.keep(side.rules) if side.rules else game.rules,
            thinking_s=side.thinking_s,
            rating_before=side.version.entry.rating,
        )
        for colour, side, other in ((Colour.WHITE, white, black), (Colour.BLACK, black, white))
    )
    events.append(game, [events.Draft("waiting")])
    queue_attempt(game, delay_s)
    return game


@statements.compiled
def seats_of(game_id: int) -> QuerySet[Seat]:
    return Seat.objects.filter(game=game_id).select_related("rules", "version__entry__entrant")


def queue_attempt(game: Game, delay_s: float = 0) -> None:
    usual = Queue.BACKGROUND if game.kind == Game.Kind.HOUSE else Queue.GAMES
    is_live = game.kind in (Game.Kind.LOBBY, Game.Kind.PRACTICE) and game.created_by_id is not None
    seats = seats_of(game.pk)
    sandboxed = [seat.rules.rule_set for seat in seats if seat.version.terms.needs_memory]
    ponders = any(seat.rules.rule_set.ponder and seat.version.terms.ponders for seat in seats)
    is_served = game.kind == Game.Kind.TOURNAMENT and any(seat.version.terms is MODELS for seat in seats)
    queue = Queue.SERVING if is_served else usual
    shares = queue == Queue.GAMES and (is_live or any(seat.thinking_s for seat in seats))
    play_game.enqueue(
        game.pk,
        game.attempt,
        delay_s=delay_s,
        queue=queue,
        priority=Priority.LIVE
        if is_live
        else Priority.SPARE
        if game.kind == Game.Kind.SPARRING
        else Priority.BULK,
        owner=f"user:{game.created_by_id}" if game.created_by_id else f"competition:{game.competition_id}",
        cores=2 if ponders else 0 if shares else 1,
        memory_mb=sum(rules.memory_mb for rules in sandboxed),
        speeds=(game.rules.rule_set.min_speed, game.rules.rule_set.max_speed),
    )
