from datetime import datetime

from django.utils import timezone

from tiltyard.league.jobs import Priority
from tiltyard.league.jobs.registry import tick
from tiltyard.league.operations import jobs, stored


@jobs.clean_storage.handler()
def clean_storage() -> None:
    stored.remove_unreferenced(timezone.now())


@tick(every_s=6 * 3600)
def ask_to_clean_storage(now: datetime) -> None:
    jobs.clean_storage.enqueue(priority=Priority.BULK)
