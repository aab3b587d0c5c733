from tiltyard.league.jobs import Queue, Service
from tiltyard.league.jobs.registry import declare

send_letter = declare("accounts.send_letter", Queue.CHORES, retries=12, calls=Service.MAIL)
copy_notices = declare("accounts.copy_notices", Queue.CHORES)
end_sessions = declare("accounts.end_sessions", Queue.CHORES)
