from datetime import datetime

from tiltyard.league.jobs.registry import tick
from tiltyard.league.lobby.models import CHALLENGE_LASTS, Challenge
from tiltyard.league.lobby.standing import pair_queued


@tick(every_s=2)
def pair_queued_agents(now: datetime) -> None:
    pair_queued(now)


@tick(every_s=600)
def remove_old_challenges(now: datetime) -> None:
    Challenge.objects.filter(created_at__lt=now - CHALLENGE_LASTS).delete()
