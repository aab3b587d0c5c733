from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.registry import declare

clean_storage = declare("operations.clean_storage", Queue.CHORES, retries=0)
