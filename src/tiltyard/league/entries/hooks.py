"""Where the apps above take part in what happens to entrants and their versions."""

from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.hook import Hook

# For a deleted account's own entrant, and each team that ends with it. It has its new name.
entrant_closed: Hook[[Entrant, Eraser], None] = Hook()
# In the transaction that adds the version, and in the one that records its verdict.
version_created: Hook[[Version], None] = Hook()
version_checked: Hook[[Version], None] = Hook()
# On a worker, in no transaction, before the version's bundles are read. May raise PlatformFault.
loading_version: Hook[[Version], None] = Hook()
# Answers with a sentence for the owner if the entry may not start a game, and otherwise with None.
why_not_play: Hook[[Entry], str | None] = Hook()
