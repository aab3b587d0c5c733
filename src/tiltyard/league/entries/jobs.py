from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.registry import declare

validate = declare("entries.validate", Queue.VALIDATION, retries=3)
release_bundle = declare("entries.release_bundle", Queue.CHORES)
delete_upload = declare("entries.delete_upload", Queue.CHORES)
