"""Their stored names begin with `hub`, as in 0.1.0."""

from tiltyard.league.jobs import Queue, Service
from tiltyard.league.jobs.registry import declare

# The waits add up to ten minutes, which outlasts the Hub's five-minute rate window.
examine_link = declare("hub.examine_link", Queue.CHORES, retries=6, first_delay_s=10, calls=Service.HUB)
save_repos = declare("hub.save_repos", Queue.CHORES, retries=6, first_delay_s=10, calls=Service.HUB)
look_for_commits = declare(
    "hub.look_for_commits", Queue.CHORES, retries=3, first_delay_s=60, calls=Service.HUB
)
fetch_model = declare("hub.fetch_model", Queue.CHORES, retries=3, first_delay_s=30, calls=Service.HUB)
release_copies = declare("hub.release_copies", Queue.CHORES)
diagnose_entry = declare("hub.diagnose_entry", Queue.VALIDATION, retries=1)
delete_idle_guest = declare("hub.delete_idle_guest", Queue.CHORES)
