"""The routes under /api/competitions."""

from ninja import Router

from tiltyard.league.events.api import following, managing, practice, references, roster, similar, taking_part

router = Router()
for _part in (managing, roster, references, similar, following, taking_part, practice):
    router.add_router("", _part.router)
