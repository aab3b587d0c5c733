"""The routes under /api/competitions."""

from ninja import Router

from tiltyard.league.events.api import following, managing, taking_part

router = Router()
for _part in (managing, following, taking_part):
    router.add_router("", _part.router)
