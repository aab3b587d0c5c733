"""Who may do what. Each module here has ROUTES, and test_routes.py fails for a route that is in none.

A row gives the status that each of four people gets: a stranger, another user, the owner, an organiser.
Every request is rolled back, so the rows are independent.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.urls import reverse

from tests.league.factories import finish, make_game, make_user, make_version
from tiltyard.league.entries.entering import house_version
from tiltyard.league.play.models import Game

ROLES = ("stranger", "other", "owner", "organiser")
# A redirect to the sign-in page. 302 is any other redirect.
SIGN_IN = "sign in"

PUBLIC = (200, 200, 200, 200)
USERS = (SIGN_IN, 200, 200, 200)
USERS_REDIRECTED = (SIGN_IN, 302, 302, 302)
OWNER = (SIGN_IN, 404, 200, 200)
ORGANISERS = (SIGN_IN, 403, 403, 200)

# What the world's owner keeps private. No response to a stranger or another user may hold any of it.
SECRETS = ("output of f2f3", "own log", "secret_heuristic", "owner@example.org")


class World:
    """The rows that routes refer to. A table adds its own in `prepare(world)`, as attributes."""

    def __init__(self):
        self.stranger = None
        self.owner, self.other = make_user("owner"), make_user("other")
        self.organiser = make_user("organiser", organiser=True)
        self.version = make_version(self.owner, source="secret_heuristic = 1\n")
        self.other_version = make_version(self.other)
        self.other_version.log = ""
        self.other_version.save()
        self.entry, self.other_entry = self.version.entry, self.other_version.entry
        # The owner had White, and lost.
        self.game = finish(make_game(self.version, self.other_version))
        house = house_version("greedy", "chess")
        self.practice = make_game(self.version, house, kind=Game.Kind.PRACTICE, created_by=self.owner)


@dataclass(frozen=True)
class Route:
    # A route's name, or a path that starts with a slash and may hold fields such as {w.game.pk}.
    where: str
    statuses: tuple
    # For a name: its arguments, from the world.
    args: Callable[[World], list] = lambda w: []
    method: str = "GET"
    # Form fields, or a JSON body. Either may be a function of the world.
    data: Any = None
    json: Any = None
    headers: dict = field(default_factory=dict)

    def url(self, world):
        if self.where.startswith("/"):
            return self.where.format(w=world)
        return reverse(self.where, args=self.args(world))
