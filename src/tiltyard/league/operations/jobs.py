from datetime import datetime

from django.utils import timezone

from tiltyard.league.jobs import Priority, Queue, job, tick
from tiltyard.league.operations import stored


@job(Queue.CHORES, retries=0)
def clean_storage() -> None:
    stored.remove_unreferenced(timezone.now())


@tick(every_s=6 * 3600)
def ask_to_clean_storage(now: datetime) -> None:
    clean_storage.enqueue(priority=Priority.BULK)
