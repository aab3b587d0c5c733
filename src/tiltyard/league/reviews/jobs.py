from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.registry import declare

review_game = declare("reviews.review_game", Queue.ANALYSIS, retries=2)
