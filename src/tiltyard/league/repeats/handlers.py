from datetime import datetime

from tiltyard.league.jobs.registry import tick
from tiltyard.league.repeats import receipts


@tick(every_s=600)
def remove_expired(now: datetime) -> None:
    receipts.expired(now).delete()
