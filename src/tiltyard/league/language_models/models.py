from typing import Any

from django.db import models
from django.urls import reverse

from tiltyard.competitions.evaluation import EvaluationStage
from tiltyard.league.entries.models import Version
from tiltyard.league.events.models import Event


class Submission(models.Model):
    """A version's evaluation in one stage. The template and the sampling settings are in the version."""

    class Status(models.TextChoices):
        CHECKING = "checking"
        PLAYING = "playing"
        ANALYSING = "analysing"
        SCORED = "scored"
        REFUSED = "refused"
        # Our failure, or nobody can tell whose. It waits to be tried again or set aside.
        HELD = "held", "Held up"
        # The model's own fault, as a worker showed. An organiser can have it tried again.
        RULED_OUT = "ruled_out", "Ruled out"
        SET_ASIDE = "set_aside"

    UNDER_WAY = (Status.CHECKING, Status.PLAYING, Status.ANALYSING)

    version = models.OneToOneField(Version, models.PROTECT, primary_key=True, related_name="submission")
    event = models.ForeignKey(Event, models.CASCADE, related_name="model_submissions")
    # Not a Stage row: a round opens by the calendar, even while the one before is still being scored.
    stage_index = models.PositiveIntegerField()
    is_baseline = models.BooleanField(default=False)

    repo = models.CharField(max_length=200)
    revision = models.CharField(max_length=200, blank=True)
    # Set once, by the check. Every file is fetched at this commit.
    sha = models.CharField(max_length=40, blank=True)
    gated = models.BooleanField(default=False)
    inspected = models.BooleanField(default=False)
    # 0 until a worker has fetched it.
    weight_bytes = models.PositiveBigIntegerField(default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING, db_index=True)
    # Why it is held up, ruled out or set aside, or last forfeited a game. For its owner and organisers.
    note = models.TextField(blank=True)
    ruled_at = models.DateTimeField(null=True, blank=True)
    # What is held up when its round closes is tried again by itself, once.
    had_last_try = models.BooleanField(default=False)

    # What the analysis was started with, and how far it is.
    depth = models.PositiveSmallIntegerField(default=0)
    scoring_version = models.PositiveSmallIntegerField(default=0)
    analysis_began_at = models.DateTimeField(null=True, blank=True)
    positions = models.PositiveIntegerField(default=0)
    positions_cached = models.PositiveIntegerField(default=0)
    positions_done = models.PositiveIntegerField(default=0)

    # A shallow pass comes first, unless this is 0. Its summary is dropped when the official one is in.
    provisional_depth = models.PositiveSmallIntegerField(default=0)
    provisional_summary = models.JSONField(default=dict, blank=True)

    engine = models.CharField(max_length=100, blank=True)
    # The analysis.assessment.Summary, with its losses and win rate.
    summary = models.JSONField(default=dict, blank=True)
    scored_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.version.entry.name}, submission {self.version.number}"

    def get_absolute_url(self) -> str:
        return reverse("language_models:submission", args=[self.pk])

    @property
    def plan(self) -> EvaluationStage:
        stage = self.event.plan.stages[self.stage_index]
        assert isinstance(stage, EvaluationStage)
        return stage

    @property
    def is_under_way(self) -> bool:
        return self.status in self.UNDER_WAY

    @property
    def is_on_provisional_pass(self) -> bool:
        return bool(self.provisional_depth) and not self.provisional_summary

    @property
    def pass_depth(self) -> int:
        """The depth that is being analysed now."""
        return self.provisional_depth if self.is_on_provisional_pass else self.depth

    @property
    def provisional(self) -> dict[str, Any] | None:
        """The provisional depth and score, while an official score is still to come."""
        if self.provisional_summary and self.status in (self.Status.ANALYSING, self.Status.HELD):
            return {"depth": self.provisional_depth, "score": self.provisional_summary}
        return None

    def overview_key(self, private: bool) -> str:
        assert self.scored_at is not None
        return f"model-overview-{self.pk}-{self.scored_at.timestamp()}-{private}"

    @property
    def owner(self) -> str:
        """Whose work its jobs are, so that one team's submissions cannot fill a queue."""
        return f"entrant:{self.version.entry.entrant_id}"


class BaselineGame(models.Model):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="games")
    number = models.PositiveIntegerField()
    # The whole GameRecord, prompts included.
    record = models.TextField()
    # Its positions' keys, one to a line, so that analysis need not read the record.
    positions = models.TextField()
    title = models.CharField(max_length=200)
    points = models.FloatField()
    reason = models.TextField()
    acpl = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["submission", "number"], name="one_game_per_number")]

    def __str__(self) -> str:
        return f"Game {self.number} of {self.submission}"


class Evaluator(models.Model):
    """The engine that analyses a competition. Scores from two versions of it cannot be ranked together."""

    event = models.OneToOneField(Event, models.CASCADE, primary_key=True, related_name="+")
    engine = models.CharField(max_length=100)

    def __str__(self) -> str:
        return self.engine


class PositionValue(models.Model):
    """The analysis cache that all workers share."""

    engine = models.CharField(max_length=100)
    depth = models.PositiveSmallIntegerField()
    fen = models.CharField(max_length=100)
    centipawns = models.SmallIntegerField()
    mate = models.SmallIntegerField(null=True, blank=True)
    line = models.CharField(max_length=100, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["engine", "depth", "fen"], name="one_value_per_position")
        ]

    def __str__(self) -> str:
        return self.fen
