from tiltyard.league.hook import Hook

# On every worker, twice a minute.
tidying_worker: Hook[[], None] = Hook()
