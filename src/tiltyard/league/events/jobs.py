from tiltyard.league.jobs import Queue, Service
from tiltyard.league.jobs.registry import declare

direct = declare("events.direct", Queue.CHORES, retries=5, first_delay_s=2)
check_pins = declare("events.check_pins", Queue.CHORES, retries=0, calls=Service.HUB)
mail_about_postponement = declare("events.mail_about_postponement", Queue.CHORES)
gather_packages = declare("events.gather_packages", Queue.VALIDATION)
discard_packages = declare("events.discard_packages", Queue.CHORES)
rehearse = declare("events.rehearse", Queue.GAMES, retries=1)
compare_source = declare("events.compare_source", Queue.CHORES, retries=2)
