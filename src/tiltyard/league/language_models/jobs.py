from tiltyard.league.jobs import Queue, Service
from tiltyard.league.jobs.registry import declare

inspect = declare("language_models.inspect", Queue.CHORES, retries=6, calls=Service.HUB)
play = declare("language_models.play", Queue.SERVING, retries=3, first_delay_s=30)
deal_positions = declare("language_models.deal_positions", Queue.CHORES)
analyse = declare("language_models.analyse", Queue.ANALYSIS, retries=6)
score = declare("language_models.score", Queue.CHORES)
tell_organisers = declare("language_models.tell_organisers", Queue.CHORES)
tell_of_ruling = declare("language_models.tell_of_ruling", Queue.CHORES)
tell_of_forfeit = declare("language_models.tell_of_forfeit", Queue.CHORES)
