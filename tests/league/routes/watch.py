from tests.league.routes import PUBLIC, Route
from tiltyard.league.manual.urls import PAGES

ITS_STARTER = (404, 404, 200, 200)
_PUBLIC_PATHS = [
    "/", "/pieces.css", "/leaderboard/", "/games/", "/games.pgn", "/games/boards?ids={w.practice.pk}",
    "/games/{w.game.pk}/", "/games/{w.game.pk}.pgn",
    "/games.jsonl", "/games/{w.game.pk}.jsonl", "/@/owner/games.jsonl",
    "/games/about/chess/", "/games/about/chess/file",
    "/@/owner/", "/@/owner/games/", "/@/owner/games.pgn", "/@/owner/opponents/",
    "/@/organiser/", "/@/organiser/games/", "/@/organiser/opponents/",
    "/games/?entry={w.entry.pk}", "/games/?kind=tournament", "/games.jsonl?entry={w.entry.pk}",
    "/api/games?entry={w.entry.pk}", "/api/games?kind=tournament",
    "/docs/", *(f"/docs/{slug}/" for slug in PAGES),
]  # fmt: skip

ROUTES = [
    *(Route(path, PUBLIC) for path in _PUBLIC_PATHS),
    Route("/games/{w.practice.pk}/", ITS_STARTER),
    Route("/games/{w.practice.pk}.pgn", ITS_STARTER),
]
