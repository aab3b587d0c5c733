"""The routes under /api/competitions."""

from ninja import Router

from tiltyard.league.events.api import following, managing, roster, taking_part

router = Router()
for _part in (managing, roster, following, taking_part):
    router.add_router("", _part.router)
