from django.db import models

from tiltyard.league.play.models import Game


class Review(models.Model):
    """Only evaluations are kept. Findings are drawn from them anew, so they follow a corrected result."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        READY = "ready"
        FAILED = "failed"

    game = models.OneToOneField(Game, on_delete=models.CASCADE, primary_key=True, related_name="review")
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.WAITING)
    engine = models.CharField(max_length=100, blank=True)
    depth = models.PositiveSmallIntegerField()
    # [centipawns, mate, best line] for the start position and after each ply.
    evaluations = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Review of game {self.pk}"
