import hashlib
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse

from tiltyard.competitions.model import AnyStage, Plan
from tiltyard.competitions.state import Progress, Status
from tiltyard.games import GAMES, Result
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Competition, Entrant, Entry, Version, Viewer
from tiltyard.league.play.models import Game


def _choices(values: type[StrEnum]) -> list[tuple[str, str]]:
    return [(each.value, each.value.capitalize()) for each in values]


class Events(models.QuerySet["Event"]):
    def live(self) -> "Events":
        return self.filter(phase__in=Event.LIVE)

    def visible_to(self, viewer: Viewer) -> "Events":
        return self.exclude(competition__in=Competition.objects.hidden_from(viewer))

    def locked(self, event_id: int) -> "Event":
        """Whoever changes an event, or what belongs to it, holds this lock until they commit."""
        return self.select_for_update(no_key=True).get(pk=event_id)


class Event(models.Model):
    """A competition that runs from a file."""

    class Phase(models.TextChoices):
        UPCOMING = "upcoming"
        RUNNING = "running"
        PROVISIONAL = "provisional", "Provisional results"
        CONFIRMED = "confirmed", "Final results"
        CANCELLED = "cancelled"

    LIVE = (Phase.UPCOMING, Phase.RUNNING)

    competition = models.OneToOneField(Competition, models.PROTECT, related_name="event")
    # The file as the organiser wrote it, and the Plan that it gave.
    source = models.TextField()
    values = models.JSONField()
    rules_version = models.PositiveIntegerField(default=1)
    password_hash = models.CharField(max_length=200, blank=True)
    judges = models.ManyToManyField(User, blank=True, related_name="events_judged")
    # They may see and join a private one without being on its roster.
    invited = models.ManyToManyField(User, blank=True, related_name="events_invited_to")

    phase = models.CharField(max_length=12, choices=Phase, default=Phase.UPCOMING)
    paused = models.BooleanField(default=False)
    # Rises with every change, except when a game begins or ends.
    revision = models.PositiveIntegerField(default=0)
    # Rises when an organiser scores or replays a game. Nothing else changes a round that is over.
    rulings = models.PositiveIntegerField(default=0, db_default=0)
    # What the director last found it waiting for, and when to look again.
    waiting_for = models.CharField(max_length=200, blank=True)
    waiting_until = models.DateTimeField(null=True, blank=True)
    wake_at = models.DateTimeField(null=True, blank=True, db_index=True)
    created_at = models.DateTimeField()

    objects = Events.as_manager()

    def __str__(self) -> str:
        return self.competition.name

    def get_absolute_url(self) -> str:
        return reverse("events:overview", args=[self.slug])

    @property
    def slug(self) -> str:
        return self.competition.slug

    @cached_property
    def plan(self) -> Plan:
        plan = Plan.model_validate(self.values)
        return plan if plan.game in GAMES else plan.playing(self.competition.game(plan.game))

    @property
    def file_digest(self) -> str:
        """Names the file as it stands, so that an amendment can say which one it was made from."""
        return hashlib.sha256(self.source.encode(errors="replace")).hexdigest()[:16]

    @property
    def is_season(self) -> bool:
        return self.plan.entry.mode == "season"

    @property
    def is_live(self) -> bool:
        return self.phase in self.LIVE

    @property
    def is_final(self) -> bool:
        return self.phase in (self.Phase.CONFIRMED, self.Phase.CANCELLED)

    @property
    def begins_at(self) -> datetime:
        """Its first stage may wait for the lock."""
        return self.plan.start_of(self.plan.stages[0])

    def has_ended_stage(self, index: int) -> bool:
        return self.stages.filter(index=index, finished_at__isnull=False).exists()

    def membership_of(self, viewer: Viewer) -> "Membership | None":
        if not viewer.is_authenticated:
            return None
        return self.memberships.filter(user=viewer).select_related("registration__entrant").first()

    def is_organised_by(self, viewer: Viewer) -> bool:
        return self.competition.is_organised_by(viewer)

    def is_judged_by(self, viewer: Viewer) -> bool:
        return self.is_organised_by(viewer) or self.judges.filter(pk=viewer.pk or 0).exists()

    def has_on_staff(self, user: User) -> bool:
        """Whether they were appointed to it, and so may not take part."""
        return any(
            people.filter(pk=user.pk).exists() for people in (self.judges, self.competition.organisers)
        )

    def organisers(self) -> models.QuerySet[User]:
        """The site's and its own."""
        return User.objects.organisers() | User.objects.filter(pk__in=self.competition.organisers.all())


class RosterRow(models.Model):
    """Someone who is expected, whether or not they have an account."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="roster")
    # In small letters.
    email = models.CharField(max_length=254, db_index=True)
    name = models.CharField(max_length=200, blank=True)
    roster_id = models.CharField(max_length=100, blank=True)
    # Whoever joined with this address, in case they change theirs.
    user = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="roster_rows")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["event", "email"], name="one_roster_row_per_address")]

    def __str__(self) -> str:
        return self.email


class RulesVersion(models.Model):
    event = models.ForeignKey(Event, models.CASCADE, related_name="rules_versions")
    number = models.PositiveIntegerField()
    values = models.JSONField()
    changes = models.JSONField(default=list)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["event", "number"], name="one_rules_version_per_number")
        ]

    def __str__(self) -> str:
        return f"{self.event}, rules version {self.number}"


class Registrations(models.QuerySet["Registration"]):
    def entrants(self) -> "Registrations":
        return self.filter(house="")

    def listed(self) -> "Registrations":
        """A team that left before it uploaded anything is as if it had never been."""
        return self.exclude(~Exists(Version.objects.filter(entry=OuterRef("entry"))), left_freely=True)

    def active(self) -> "Registrations":
        return self.entrants().filter(status=Status.ACTIVE)


class Registration(models.Model):
    event = models.ForeignKey(Event, models.CASCADE, related_name="registrations")
    entrant = models.ForeignKey(Entrant, models.PROTECT, related_name="registrations")
    # A player's league entry, or a team's entry in this competition.
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="registrations")
    # The version that the next round plays.
    version = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="registrations")
    # No later version replaces it.
    pinned = models.BooleanField(default=False)
    # The model repo's commit at registration. Empty for an upload.
    commit = models.CharField(max_length=64, blank=True)
    # For an anchor or an opponent: the kind of house agent, or the reference agent's name.
    house = models.CharField(max_length=100, blank=True)
    status = models.CharField(max_length=12, choices=_choices(Status), default=Status.ACTIVE.value)
    # Why it is not active. Public.
    reason = models.TextField(blank=True)
    # Withdrawn at their own wish, which they may take back by joining again.
    left_freely = models.BooleanField(default=False, db_default=False)
    # The version of the rules that its last member had accepted when they left.
    rules_accepted = models.PositiveIntegerField(default=1, db_default=1)
    joined_at = models.DateTimeField()
    # When its uploads close, if it has been given longer than the rest.
    deadline = models.DateTimeField(null=True, blank=True)
    # Whether other teams may practise against it.
    takes_practice = models.BooleanField(default=False, db_default=False)

    objects = Registrations.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["event", "entrant"], name="one_registration_per_entrant")
        ]

    def __str__(self) -> str:
        return self.entrant.name

    @property
    def is_active(self) -> bool:
        return self.status == Status.ACTIVE

    @property
    def uploads_close(self) -> datetime | None:
        usual = self.event.plan.uploads_close
        return max(usual, self.deadline) if usual and self.deadline else usual

    @property
    def lock(self) -> datetime | None:
        """A later deadline leaves as long for the last check as the usual one does."""
        plan, own = self.event.plan, self.uploads_close
        return (
            own + (plan.entry.lock - plan.uploads_close)
            if own and plan.entry.lock and plan.uploads_close
            else None
        )

    @property
    def is_version_known(self) -> bool:
        """False while an evaluation has yet to pick it."""
        return self.pinned or not self.event.plan.plays_best_version


class Membership(models.Model):
    """A person's place in an event: by themselves, or in a team."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="event_memberships")
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="memberships")
    rules_accepted = models.PositiveIntegerField()
    accepted_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["event", "user"], name="one_team_per_person")]

    def __str__(self) -> str:
        return f"{self.user} in {self.registration}"


class TeamInvitation(models.Model):
    registration = models.ForeignKey(Registration, models.CASCADE, related_name="invitations")
    user = models.ForeignKey(User, models.CASCADE, related_name="team_invitations")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["registration", "user"], name="one_team_invitation")]

    def __str__(self) -> str:
        return f"{self.user} to {self.registration}"


class Stage(models.Model):
    """A stage that has begun."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="stages")
    index = models.PositiveIntegerField()
    # Registration ids, best first.
    seeds = models.JSONField(default=list)
    qualifiers = models.JSONField(default=list)
    note = models.CharField(max_length=300, blank=True)
    # A gauntlet's seeds and deals follow from it. It is never shown.
    secret = models.CharField(max_length=32, blank=True, default="", db_default="")
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["index"]
        constraints = [models.UniqueConstraint(fields=["event", "index"], name="one_stage_per_index")]

    def __str__(self) -> str:
        return self.plan.title

    def get_absolute_url(self) -> str:
        return reverse("events:stage", args=[self.event.slug, self.number])

    @property
    def number(self) -> int:
        return self.index + 1

    @property
    def plan(self) -> AnyStage:
        return self.event.plan.stages[self.index]

    @property
    def starts_at(self) -> datetime:
        return self.event.plan.start_of(self.plan)

    @property
    def ends_at(self) -> datetime | None:
        return self.event.plan.end_of(self.plan)


class Round(models.Model):
    stage = models.ForeignKey(Stage, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    started_at = models.DateTimeField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["stage", "number"], name="one_round_per_number")]

    def __str__(self) -> str:
        return f"{self.stage}, round {self.number}"


class Pairing(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="pairings")
    board = models.PositiveIntegerField()
    first = models.ForeignKey(Registration, models.PROTECT, related_name="+")
    # None for a bye.
    second = models.ForeignKey(Registration, models.PROTECT, null=True, blank=True, related_name="+")
    first_version = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="+")
    second_version = models.ForeignKey(Version, models.PROTECT, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.round}, board {self.board}"


class Fixture(models.Model):
    """One game that counts. Each try at it is a Game of its own, and only the latest may score."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="fixtures", db_index=False)
    pairing = models.ForeignKey(Pairing, models.CASCADE, related_name="fixtures")
    white = models.ForeignKey(Registration, models.PROTECT, related_name="+")
    black = models.ForeignKey(Registration, models.PROTECT, related_name="+")
    opening = models.TextField(blank=True)
    # In a game of chance or hidden information. A pair shares one, from when its first game is made.
    deal = models.CharField(max_length=32, blank=True, default="", db_default="")
    armageddon = models.BooleanField(default=False)
    game = models.OneToOneField(Game, models.PROTECT, null=True, blank=True, related_name="fixture")
    progress = models.CharField(max_length=10, choices=_choices(Progress), default=Progress.WAITING.value)
    result = models.CharField(max_length=7, default=Result.NONE.value)
    forfeit = models.BooleanField(default=False)
    faults = models.PositiveIntegerField(default=0)
    faulted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["event", "progress"], name="fixtures_by_progress"),
            models.Index(fields=["deal"], name="fixtures_by_deal"),
        ]

    def __str__(self) -> str:
        return f"{self.white} against {self.black} ({self.pairing.round})"

    @property
    def state(self) -> str:
        if self.progress == Progress.DONE:
            return (
                "Void: 0–0" if self.result == Result.NONE else self.result
            ) + ", by forfeit" * self.forfeit
        if self.event.phase == Event.Phase.CANCELLED:
            return "Not played: the competition is cancelled"
        return self.get_progress_display()


class Trial(models.Model):
    """The gauntlet as a team's newest version plays it before the lock. It does not count."""

    registration = models.OneToOneField(Registration, models.CASCADE, related_name="trial")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    # Names the opponents and the rules. When they change, it begins again.
    terms = models.CharField(max_length=64)
    secret = models.CharField(max_length=32)

    def __str__(self) -> str:
        return f"Trial of {self.version}"


class TrialGame(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="games")
    # Its place among the trial's games.
    number = models.PositiveIntegerField()
    opponent = models.CharField(max_length=100)
    # The result outlasts the game.
    game = models.OneToOneField(Game, models.SET_NULL, null=True, related_name="trial_game")
    is_over = models.BooleanField(default=False)
    # The team's. None if the platform could not play it.
    points = models.FloatField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["trial", "number"], name="one_trial_game_per_number")]

    def __str__(self) -> str:
        return f"{self.trial}, game {self.number + 1}"

    @property
    def outcome(self) -> str:
        if self.points is None:
            return "cancelled" if self.is_over else "playing"
        return "won" if self.points == 1 else "drew" if self.points else "lost"


class Rehearsal(models.Model):
    """The latest one. Its games are never stored."""

    event = models.OneToOneField(Event, models.CASCADE, related_name="rehearsal")
    # Of the file that it plays.
    file_digest = models.CharField(max_length=16)
    requested_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True, blank=True)
    # The games played so far.
    games = models.PositiveIntegerField(default=0)
    # Sentences: what would go wrong, and what the rehearsal did otherwise than the real thing will.
    problems = models.JSONField(default=list)
    notes = models.JSONField(default=list)
    # For each stage: its "title", and "headers" and "rows" of its standings.
    stages = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Rehearsal of {self.event}"


class Comparison(models.Model):
    """The latest search for similar source."""

    event = models.OneToOneField(Event, models.CASCADE, related_name="comparison")
    finished_at = models.DateTimeField(null=True, blank=True)
    # How many versions it read.
    compared = models.PositiveIntegerField(default=0)
    # The most similar first. Each is two versions' ids, and the share of the smaller that the other has.
    pairs = models.JSONField(default=list)
    fault = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Similar source in {self.event}"


class Flag(models.Model):
    """A request that a judge read the version that played one side of a game."""

    class Verdict(models.TextChoices):
        OPEN = "open"
        CLEARED = "cleared"
        DISQUALIFIED = "disqualified"

    event = models.ForeignKey(Event, models.CASCADE, related_name="flags")
    # One of these two is set. An evaluation's games are kept with the version that played them, by number.
    game = models.ForeignKey(Game, models.PROTECT, null=True, blank=True, related_name="flags")
    evaluation_game = models.PositiveIntegerField(null=True, blank=True)
    registration = models.ForeignKey(Registration, models.PROTECT, related_name="flags")
    version = models.ForeignKey(Version, models.PROTECT, related_name="flags")
    raised_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    reason = models.TextField()
    created_at = models.DateTimeField()
    verdict = models.CharField(max_length=12, choices=Verdict, default=Verdict.OPEN)
    finding = models.TextField(blank=True)
    # What its requirements installed, as "name version". None until a worker has gathered them.
    packages = models.JSONField(null=True, blank=True)
    packages_fault = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.registration} in {self.game_name}"

    @property
    def game_name(self) -> str:
        if self.game_id:
            return f"game {self.game_id}"
        return f"game {self.evaluation_game} of submission {self.version.number}"

    @property
    def game_url(self) -> str:
        if self.game:
            return self.game.get_absolute_url()
        return reverse("language_models:game", args=[self.version_id, self.evaluation_game])


class AuditEntry(models.Model):
    """Changed only to erase a deleted account's names. With no actor, the platform itself acted."""

    event = models.ForeignKey(Event, models.CASCADE, related_name="audit")
    at = models.DateTimeField()
    actor = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    by_person = models.BooleanField()
    action = models.CharField(max_length=30)
    detail = models.TextField(blank=True)
    # For organisers and judges only.
    private = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.action}: {self.detail}"

    @property
    def who(self) -> str:
        return (
            self.actor.username if self.actor else "A deleted account" if self.by_person else "The platform"
        )
