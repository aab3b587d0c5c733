from django.urls import path

from tiltyard.league.watch import about, exports, game_page, lists, profiles

_RECORDS = {"extension": "jsonl"}

app_name = "watch"
urlpatterns = [
    path("", lists.home, name="home"),
    path("games/", lists.games, name="games"),
    path("games.pgn", exports.games, name="export"),
    path("games.jsonl", exports.games, _RECORDS, name="records"),
    path("games/about/<str:name>/", about.rules, name="about"),
    path("games/about/<str:name>/file", about.file, name="game_file"),
    path("games/boards", lists.boards, name="boards"),
    path("games/<int:pk>/", game_page.game, name="game"),
    path("games/<int:pk>.pgn", exports.game, name="pgn"),
    path("games/<int:pk>.jsonl", exports.game, _RECORDS, name="record"),
    path("leaderboard/", lists.leaderboard, name="leaderboard"),
    path("@/<str:username>/", profiles.overview, name="profile"),
    path("@/<str:username>/games/", profiles.history, name="history"),
    path("@/<str:username>/games.pgn", exports.history, name="history_export"),
    path("@/<str:username>/games.jsonl", exports.history, _RECORDS, name="history_records"),
    path("@/<str:username>/opponents/", profiles.opponents, name="opponents"),
]
