from tests.league.factories import make_game
from tests.league.routes import PUBLIC, SIGN_IN, Route


def prepare(w):
    w.rated = make_game(w.version, w.other_version, created_by=w.owner)


ROUTES = [
    Route("play:stream", PUBLIC, lambda w: [w.game.pk]),
    Route("play:stream", (404, 404, 200, 200), lambda w: [w.practice.pk]),
    Route("play:stop", (SIGN_IN, 404, 302, 302), lambda w: [w.practice.pk], "POST"),
    Route("play:stop", (SIGN_IN, 403, 403, 302), lambda w: [w.rated.pk], "POST"),
]
