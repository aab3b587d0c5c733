import hashlib
from datetime import datetime
from functools import cached_property

from django.db import models
from django.utils import timezone

from tiltyard.games import Colour, Result
from tiltyard.games import Game as PlayedGame
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.catalogue.models import LONGEST_KEY, LONGEST_NAME
from tiltyard.league.entries.models import Competition, Entry, Version, Viewer
from tiltyard.league.jobs.models import Worker
from tiltyard.rulesets import RuleSet


class StoredRulesManager(models.Manager["StoredRules"]):
    def keep(self, rules: RuleSet) -> "StoredRules":
        digest = hashlib.sha256(rules.model_dump_json().encode()).hexdigest()
        defaults = {"values": rules.model_dump(mode="json")}
        return self.get_or_create(digest=digest, defaults=defaults)[0]


class StoredRules(models.Model):
    """A rule set as it was when a game used it, kept once for all the games that did."""

    digest = models.CharField(max_length=64, unique=True)
    values = models.JSONField()

    objects = StoredRulesManager()

    def __str__(self) -> str:
        return self.rule_set.name

    @cached_property
    def rule_set(self) -> RuleSet:
        return RuleSet.model_validate(self.values)


class GameQuerySet(models.QuerySet["Game"]):
    def kept(self) -> "GameQuerySet":
        """The games that are part of histories and exports."""
        return self.exclude(kind__in=Game.UNLISTED)

    def visible_to(self, viewer: Viewer) -> "GameQuerySet":
        games = self.exclude(competition__in=Competition.objects.hidden_from(viewer))
        if not viewer.is_authenticated:
            return games.kept()
        if viewer.is_organiser:
            return games
        seated = Seat.objects.filter(game=models.OuterRef("pk"), entry__entrant__members=viewer)
        concerned = models.Q(models.Exists(seated)) | models.Q(
            competition__in=viewer.competitions_organised.all()
        )
        return games.filter(
            ~models.Q(kind__in=Game.UNLISTED)
            | models.Q(kind=Game.Kind.PRACTICE, created_by=viewer)
            | models.Q(concerned, kind=Game.Kind.SPARRING)
        )

    def unfinished(self) -> "GameQuerySet":
        return self.filter(status__in=(Game.Status.QUEUED, Game.Status.RUNNING))

    def with_seats(self) -> "GameQuerySet":
        seats = Seat.objects.select_related("entry__entrant__user", "rules")
        return self.select_related("rules").prefetch_related(models.Prefetch("seats", seats))


class Game(models.Model):
    class Kind(models.TextChoices):
        LOBBY = "lobby"
        # Between house agents, for something to watch. It gives way to any other work.
        HOUSE = "house"
        TOURNAMENT = "tournament"
        # Scores a submission against a fixed opponent.
        EVALUATION = "evaluation"
        # Seen only by whoever started it, and deleted soon after it ends.
        PRACTICE = "practice"
        # In a competition, but it counts for nothing. Seen only by those who play it, and by its organisers.
        SPARRING = "sparring"

    UNLISTED = (Kind.PRACTICE, Kind.SPARRING)

    class Status(models.TextChoices):
        QUEUED = "queued", "Waiting for a core"
        RUNNING = "running", "Playing"
        # Has a result, or is void because both agents failed.
        FINISHED = "finished"
        # Stopped by a person, or by a platform fault on its last attempt.
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=12, choices=Kind)
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="games")
    game_type = models.CharField("game", max_length=LONGEST_NAME)
    # Which file of a plug-in's game it is played with.
    game_key = models.CharField(max_length=LONGEST_KEY, blank=True, default="", db_default="")
    rules = models.ForeignKey(StoredRules, models.PROTECT, related_name="+", db_index=False)
    # Empty for the game's usual start.
    start_fen = models.TextField(blank=True)
    seed = models.PositiveIntegerField(default=0)
    # The secret seed of a game of chance or hidden information, in hexadecimal. See play.withholding.
    deal = models.CharField(max_length=32, blank=True, default="", db_default="")
    rated = models.BooleanField(default=False)
    tags = models.JSONField(default=dict, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    # The number of the attempt that is queued or running. No other may write.
    attempt = models.PositiveIntegerField(default=1)
    max_attempts = models.PositiveIntegerField(default=1)
    replay_delay_s = models.PositiveIntegerField(default=0)
    # The number of its newest event.
    last_event = models.PositiveIntegerField(default=0)
    # Until then, by the database's clock, each move is written as it is played. See play.watching.
    watched_until = models.DateTimeField(null=True, blank=True)
    # Whether its worker may have moves that the events, `plies` and the position lack.
    is_behind = models.BooleanField(default=False, db_default=False)

    result = models.CharField(max_length=7, default=Result.NONE.value)
    termination = models.CharField(max_length=30, blank=True)
    reason = models.TextField(blank=True)
    plies = models.PositiveIntegerField(default=0)
    # The newest position, so that a list of boards need not replay each game.
    fen = models.CharField(max_length=120, blank=True)
    # A plug-in has a spectator's Scene instead.
    scene = models.JSONField(null=True, blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = GameQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "-id"], name="games_by_status"),
            models.Index(fields=["kind", "finished_at"], name="games_by_kind"),
            models.Index(fields=["kind", "-id"], name="newest_of_a_kind"),
            models.Index(fields=["game_type", "-id"], name="newest_of_a_game"),
        ]

    def __str__(self) -> str:
        return f"Game {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/games/{self.pk}/"

    @property
    def played(self) -> PlayedGame:
        return catalogue.by_key(self.game_key or self.game_type)

    def get_game_type_display(self) -> str:
        return self.played.title

    @property
    def is_over(self) -> bool:
        return self.status in (self.Status.FINISHED, self.Status.CANCELLED)

    def is_watched(self, at: datetime) -> bool:
        return self.watched_until is not None and self.watched_until > at

    def seat(self, colour: str) -> "Seat":
        return next(seat for seat in self.seats.all() if seat.colour == colour)

    @property
    def white(self) -> "Seat":
        return self.seat(Colour.WHITE)

    @property
    def black(self) -> "Seat":
        return self.seat(Colour.BLACK)


class Seat(models.Model):
    game = models.ForeignKey(Game, models.CASCADE, related_name="seats", db_index=False)
    colour = models.CharField(max_length=5, choices=[(colour.value, colour.label) for colour in Colour])
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="seats", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="seats")
    # The other seat's entry, so that a score against each opponent is read from one index.
    opponent = models.ForeignKey(Entry, models.PROTECT, related_name="+")
    rules = models.ForeignKey(StoredRules, models.PROTECT, related_name="+", db_index=False)
    thinking_s = models.FloatField(null=True, blank=True)
    # 1, 0.5 or 0. None until there is a result, and always in a practice game.
    score = models.FloatField(null=True, blank=True)
    rating_before = models.IntegerField()
    # None unless the game changed the ratings.
    rating_after = models.IntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["game", "colour"], name="one_seat_per_colour")]
        indexes = [
            models.Index(fields=["entry", "-game", "rating_after"], name="history"),
            models.Index(fields=["entry", "opponent", "score"], name="scores_by_opponent"),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.colour})"

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def label(self) -> str:
        """The game's own name for it."""
        return self.game.played.facts.label(Colour(self.colour))

    @property
    def rating_change(self) -> int | None:
        return None if self.rating_after is None else self.rating_after - self.rating_before


class Attempt(models.Model):
    """One try at playing a game. There is a second only after a platform fault."""

    game = models.ForeignKey(Game, models.CASCADE, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField()
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="attempts")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)
    # What went wrong on our side, for organisers.
    fault = models.TextField(blank=True)
    # The GameRecord, with the agents' private output. Show it only through play.records.
    record = models.JSONField(null=True, blank=True)
    # The bare moves of an unwatched game, saved now and then in case its worker is lost.
    checkpoint = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["game", "number"], name="one_attempt_per_number")]

    def __str__(self) -> str:
        return f"Game {self.game_id}, attempt {self.number}"


class GameEvent(models.Model):
    """What spectators are sent. Deleted some minutes after the game, when the record has it all."""

    game = models.ForeignKey(Game, models.CASCADE, related_name="events", db_index=False)
    # From 1 in each game, across its attempts. The only gap is before the ending: see play.retelling.
    number = models.PositiveIntegerField()
    attempt = models.PositiveIntegerField()
    kind = models.CharField(max_length=12)
    data = models.JSONField(default=dict)
    # Laid over `data` for organisers and the owner of the seat `data["colour"]`.
    private = models.JSONField(default=dict)
    # Never sent. What a plug-in's record needs, should the game end without word from its referee.
    sealed = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["game", "number"], name="one_event_per_number")]

    def __str__(self) -> str:
        return f"Game {self.game_id}, event {self.number}"
