from datetime import timedelta

from django.db import models
from django.utils import timezone

from tiltyard.games import Colour
from tiltyard.league.entries.models import Entry, Viewer
from tiltyard.league.lobby.choices import DEFAULT_INCREMENT_S, DEFAULT_MINUTES
from tiltyard.league.play.models import Game

CHALLENGE_LASTS = timedelta(days=1)


class Offer(models.Model):
    """The clock that an owner has agreed to, and their agent's pace."""

    minutes = models.PositiveSmallIntegerField(default=DEFAULT_MINUTES)
    increment_s = models.PositiveSmallIntegerField(default=DEFAULT_INCREMENT_S)
    thinking_s = models.PositiveSmallIntegerField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def clock(self) -> str:
        return f"{self.minutes}+{self.increment_s}"


class ChallengeQuerySet(models.QuerySet["Challenge"]):
    def waiting(self) -> "ChallengeQuerySet":
        return self.filter(started_at=None, created_at__gt=timezone.now() - CHALLENGE_LASTS)

    def open_to(self, viewer: Viewer) -> "ChallengeQuerySet":
        """Those for anyone, those for the viewer, and the viewer's own. Guests and accounts never meet."""
        is_guest = viewer.is_authenticated and viewer.is_guest
        shown = models.Q(opponent=None, entry__entrant__user__is_guest=is_guest)
        if viewer.is_authenticated:
            shown |= models.Q(opponent__entrant__user=viewer) | models.Q(entry__entrant__user=viewer)
        return self.waiting().filter(shown)


class Challenge(Offer):
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="challenges")
    # None if anyone may join.
    opponent = models.ForeignKey(Entry, models.CASCADE, null=True, blank=True, related_name="+")
    # The challenger's: "white", "black" or "random".
    colour = models.CharField(max_length=6, default="random")
    rated = models.BooleanField(default=True)
    rematch_of = models.ForeignKey(Game, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    game = models.ForeignKey(Game, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = ChallengeQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.entry}, {self.clock}"

    @property
    def side(self) -> str:
        """The game's own name for the challenger's colour, which is not "random"."""
        return self.entry.game.facts.label(Colour(self.colour))


class Standing(Offer):
    """Terms on which an entry plays while its owner is away.

    Of an entry's rows, at most one is open and at most one is queued. On equal terms they are one row.
    """

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="standings")
    rated = models.BooleanField(default=True)
    # Anyone may start a game against it, on its clock.
    is_open = models.BooleanField(default=False)
    # Games still to be found for it.
    games_left = models.PositiveIntegerField(default=0)
    last_paired_at = models.DateTimeField(default=timezone.now)
    # The last game that was taken off `games_left`, unless the owner has set that since.
    counted_game = models.ForeignKey(Game, models.SET_NULL, null=True, blank=True, related_name="+")
    cancelled_in_a_row = models.PositiveIntegerField(default=0)
    paused_until = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.entry}, {self.clock}"
