"""What is deleted after a game, and when."""

from datetime import datetime, timedelta

from django.db.models import Q

from tiltyard.league.play.models import Game, GameEvent

KEEP_EVENTS = timedelta(minutes=10)
KEEP_GAMES = (
    (Q(kind=Game.Kind.PRACTICE), timedelta(minutes=30)),
    (Q(kind=Game.Kind.SPARRING), timedelta(days=30)),
    (Q(kind=Game.Kind.HOUSE), timedelta(days=1)),
    (Q(kind=Game.Kind.HOUSE, result="*"), timedelta(minutes=5)),
)
_BATCH = 200


def sweep(now: datetime) -> None:
    """In small transactions, so that games and pages never wait long for the database."""
    for which, keep in KEEP_GAMES:
        expired = Game.objects.filter(which, finished_at__lt=now - keep)
        while batch := list(expired.values_list("pk", flat=True)[:_BATCH]):
            Game.objects.filter(pk__in=batch).delete()
    # From the events' side, which is small, and not from the games', which is not.
    game_ids = list(GameEvent.objects.order_by().values_list("game_id", flat=True).distinct())
    for start in range(0, len(game_ids), _BATCH):
        old = Game.objects.filter(pk__in=game_ids[start : start + _BATCH], finished_at__lt=now - KEEP_EVENTS)
        GameEvent.objects.filter(game__in=list(old.values_list("pk", flat=True))).delete()
