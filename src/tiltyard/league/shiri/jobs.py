from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.registry import declare

prepare_shiri = declare("shiri.prepare_shiri", Queue.BACKGROUND, retries=0)
