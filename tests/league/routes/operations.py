from tests.league.routes import ORGANISERS, PUBLIC, Route

ROUTES = [
    Route("operations:health", PUBLIC),
    Route("operations:metrics", (401, 401, 401, 200)),
    Route("operations:status", ORGANISERS),
]
