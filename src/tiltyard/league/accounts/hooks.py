"""Where the apps above take part in what happens to an account."""

from typing import Any

from tiltyard.league.accounts.models import User
from tiltyard.league.hook import Hook

# In the deletion's transaction, before anything is removed.
deleting_account: Hook[[User], None] = Hook()
# Each answer's keys are added to the user's export.
exporting_account: Hook[[User], dict[str, Any]] = Hook()
# Answers whether someone with these verified addresses may register without an invitation.
is_expected: Hook[[list[str]], bool] = Hook()
