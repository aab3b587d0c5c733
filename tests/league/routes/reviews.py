from tests.league.routes import PUBLIC, SIGN_IN, USERS_REDIRECTED, Route

ROUTES = [
    Route("reviews:ask", USERS_REDIRECTED, lambda w: [w.game.pk], "POST"),
    Route("reviews:ask", (SIGN_IN, 404, 302, 302), lambda w: [w.practice.pk], "POST"),
    Route("reviews:status", PUBLIC, lambda w: [w.game.pk]),
    Route("reviews:status", (404, 404, 200, 200), lambda w: [w.practice.pk]),
]
