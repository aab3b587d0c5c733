"""The home page, the list of games and the leaderboard."""

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from tiltyard.games import GAMES
from tiltyard.games.picture import Scene
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Competition, Entry
from tiltyard.league.entries.titles import TITLES
from tiltyard.league.play.models import Game, GameEvent
from tiltyard.league.play.watching import catch_up
from tiltyard.league.watch import parameters, queries
from tiltyard.league.watch.wording import state_of
from tiltyard.reports.painter import Drawing, paint, scene_of

GAMES_PER_PAGE = 30
ENTRIES_PER_PAGE = 50
MOST_BOARDS = 200
_KINDS = {"lobby": "Lobby", "tournament": "Competitions", "evaluation": "Evaluations", "house": "House"}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    live = queries.live_games(request.user, 5)
    recent = queries.past_games(queries.GameFilter(viewer=request.user), None, 6).games
    context = {
        "featured": next(iter(live + recent), None),
        "live": live[1:],
        "recent": recent,
        "online": User.objects.online(timezone.now()).count(),
        "leaders": [
            (game, queries.ranked(name, queries.leaderboard(name)[:5]))
            for name, game in catalogue.offered().items()
        ],
    }
    return render(request, "watch/home.html", context)


@require_safe
def games(request: HttpRequest) -> HttpResponse:
    wanted, before = parameters.game_filter(request), parameters.number(request, "before")
    entries = Entry.objects.exclude(competition__in=Competition.objects.hidden_from(request.user))
    context = {
        "wanted": wanted,
        "entry": entries.filter(pk__in=wanted.entries or []).select_related("entrant__user").first(),
        "live": [] if before else queries.live_games(request.user, 15, wanted.entries),
        "page": queries.past_games(wanted, before, GAMES_PER_PAGE),
        "game_types": catalogue.known().values(),
        "kinds": _KINDS,
    }
    return render(request, "watch/games.html", context)


@require_safe
@never_cache
def boards(request: HttpRequest) -> HttpResponse:
    """The positions of many games at once: a browser allows too few connections for a stream each."""
    ids = [parameters.as_number(text) or 0 for text in request.GET.get("ids", "").split(",")[:MOST_BOARDS]]
    shown = list(Game.objects.visible_to(request.user).filter(pk__in=ids))
    catch_up(shown)
    newest = GameEvent.objects.filter(game__in=ids, number=F("game__last_event"), kind="move")
    moves = {game: move["uci"] for game, move in newest.values_list("game_id", "data")}
    return JsonResponse(
        {
            game.pk: {
                "fen": game.fen,
                "uci": moves.get(game.pk, ""),
                "drawing": drawing_of(game, moves.get(game.pk, "")),
                "state": state_of(game),
                "over": game.is_over,
            }
            for game in shown
        }
    )


def drawing_of(game: Game, last_move: str = "") -> Drawing:
    """Its newest position, for a small board."""
    played = game.played
    if played.is_plugin:
        return paint(Scene.model_validate(game.scene or {"view": ""}), labels=False)
    return paint(scene_of(played, game.fen or game.start_fen or played.start_fen, last_move), labels=False)


@require_safe
def leaderboard(request: HttpRequest) -> HttpResponse:
    game_type = parameters.choice(request, "game", catalogue.known()) or next(iter(GAMES))
    title = next((title for title in TITLES if title.name == request.GET.get("title")), None)
    search = parameters.as_search(request.GET.get("q", ""))
    entries = queries.leaderboard(game_type, search, title)
    page = Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "game_type": game_type,
        "game_types": (catalogue.offered() | {game_type: catalogue.find_known(game_type)}).values(),
        "titles": TITLES,
        "title": title,
        "search": search,
        "page": page,
        "rows": queries.ranked(game_type, page),
    }
    return render(request, "watch/leaderboard.html", context)
