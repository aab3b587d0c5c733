"""Games that come from the data folder's files."""

import json
import re
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from asgiref.sync import async_to_sync
from django.test import Client
from django.utils import timezone

from tests.league.events.running import Run
from tests.league.factories import keep_watching, make_game, make_user, zip_upload
from tiltyard.faults import InputError
from tiltyard.games import Result, open_game, plugin
from tiltyard.intake.agent import Agent
from tiltyard.league.accounts.models import Notice
from tiltyard.league.catalogue import games, scanning
from tiltyard.league.entries.bundles import local_store
from tiltyard.league.entries.entering import league_entry
from tiltyard.league.entries.versions import add_version, record_check
from tiltyard.league.events import fixtures, organising
from tiltyard.league.jobs.context import this_worker
from tiltyard.league.play import playing, poller
from tiltyard.league.play.house import start_house_game
from tiltyard.league.play.listeners import export_games
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import record_of
from tiltyard.league.play.results import stop_game
from tiltyard.records.game import GameRecord

FILES = Path(__file__).parents[1] / "games" / "files"
PAIR = '\n[[stages]]\nformat = "round-robin"\ngames_per_pairing = 2\n'
FIRST_MOVE = "def choose_move(turn):\n    print(turn.view)\n    return turn.legal_moves[0]\n"
# Every way in which an agent could give its hand away.
INDISCREET = """
def choose_move(turn):
    print(turn.view)
    if len(turn.legal_moves) == 4:
        return turn.legal_moves[0] + " please"
    if len(turn.legal_moves) == 3:
        raise ValueError(turn.view)
    return turn.legal_moves[0]
"""


@pytest.fixture
def folder(settings, db):
    shutil.copytree(FILES, settings.DATA_DIR / "games")
    scanning.scan()
    return settings.DATA_DIR / "games"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    scanning.scan()


def agent_for(entry, source=FIRST_MOVE):
    code = local_store().add({"agent.py": source.encode()})
    agent = Agent(name="agent", contract="zip", code=code, modules=("agent.py",))
    version = add_version(entry, agent, source="upload", origin={}, check=False)
    record_check(version, "passed")
    return version


def lobby_game(name, source=FIRST_MOVE):
    return make_game(*(agent_for(league_entry(make_user(), name), source) for _ in range(2)))


def cup(name, source=FIRST_MOVE):
    run = Run(make_user(organiser=True), f'game = "{name}"\n[limits]\nfailed_move = "substitute"\n{PAIR}')
    for _ in range(2):
        run.add_version(run.join(), {"agent.py": source.encode()})
    return run


def play(game):
    playing.play_attempt(game.pk, game.attempt)
    game.refresh_from_db()
    return game


def text_of(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return (async_to_sync(read)() if response.streaming else response.content).decode()


def all_that_is_sent(game, users):
    """To a stranger and to each of the users, by every route that tells of the game."""
    paths = [
        "/", "/games/", "/games.jsonl", *(f"/games/{game.pk}{end}" for end in ("/", ".jsonl", ".pgn")),
        f"/games/boards?ids={game.pk}", f"/api/games/{game.pk}", f"/api/games/{game.pk}/moves", "/api/games",
        "/api/games/live", f"/admin/play/game/{game.pk}/change/", "/competitions/cup/stages/1/export.jsonl",
    ]  # fmt: skip
    sent = [json.dumps(export_games(user), default=str) for user in users]
    for user in (None, *users):
        client = Client()
        if user:
            client.force_login(user)
        # A token is random text, in which a card could appear by chance.
        sent += [re.sub(r"\b\w{64}\b", "", text_of(client.get(path))) for path in paths]
    frames, _ = poller.read_news({game.pk: 0})[game.pk]
    return "\n".join(sent + [(frame.public + frame.private).decode() for frame in frames])


def secrets_in(text, game):
    hands = game.played.start(None, int(game.deal, 16)).state.hands
    words = [*hands[0], *hands[1], game.deal, str(int(game.deal, 16))]
    return {word for word in words if re.search(rf"\b{word}\b", text)}


def test_a_deal_is_withheld_until_both_its_games_are_over(worker, folder, monkeypatch):
    run = cup("tricks", INDISCREET)
    first, second = (fixture.game for fixture in run.begin())
    users, meanwhile, save = [*run.users, run.organiser], [], playing._save
    assert first.deal == second.deal and len(first.deal) > 24

    def look_and_save(scribe, record):
        # A quick game ends before the scribe's next batch.
        scribe._write()
        meanwhile.append(all_that_is_sent(scribe.game, users))
        save(scribe, record)

    monkeypatch.setattr(playing, "_save", look_and_save)
    keep_watching(first, second)
    between = all_that_is_sent(play(first), users)
    play(second)

    for text in (*meanwhile, between):
        assert all(
            words in text for words in ("Tricks: North", "played an illegal move", "raised ValueError")
        )
        assert secrets_in(text, first) == set()
    assert len(secrets_in(all_that_is_sent(first, users), first)) == 11
    record = GameRecord.model_validate_json(Client().get(f"/games/{first.pk}.jsonl").content)
    assert record.deal == first.deal and all(move.shown.seats and not move.output for move in record.moves)

    fixtures.annul(first.fixture, "Again.", run.now)
    (again,) = run.advance()
    assert again.game.deal not in ("", first.deal)


def test_a_gauntlets_deals_are_alike_for_all_and_withheld_until_it_ends(folder):
    run = Run(
        make_user(organiser=True),
        'game = "tricks"\n[[stages]]\nformat = "gauntlet"\nopponents = ["random"]\ngames = 3',
    )
    first, second = (run.join() for _ in range(2))
    for team in (first, second):
        agent_for(team.entry)
    *others, last = run.begin()
    deals = [
        [each.game.deal for each in (*others, last) if each.pairing.first == team] for team in (first, second)
    ]
    assert deals[0] == deals[1] and deals[0][0] == deals[0][1] != deals[0][2]
    for fixture in others:
        stop_game(fixture.game, result=Result.DRAW)
    run.advance()
    assert all(record_of(Game.objects.get(pk=each.game_id)).deal is None for each in others)
    stop_game(last.game, result=Result.DRAW)
    run.advance()
    assert record_of(Game.objects.get(pk=others[0].game_id)).deal == deals[0][0]


def test_a_lone_team_that_is_given_longer_is_not_shown_the_deals_it_will_meet_again(folder):
    gauntlet = '[[stages]]\nformat = "gauntlet"\nopponents = ["random"]'
    run = Run(make_user(organiser=True), f'game = "tricks"\n[entry]\nlock = "+1h"\n{gauntlet}')
    run.add_version(team := run.join())
    first, _ = run.advance(hours=2)
    stop_game(first.game, result=Result.DRAW)
    organising.set_deadline(run.event, run.organiser, team, run.now + timedelta(hours=1), run.now)
    assert record_of(Game.objects.get(pk=first.game_id)).deal is None
    for fixture in run.advance(hours=1):
        stop_game(fixture.game, result=Result.DRAW)
    run.advance()
    assert record_of(Game.objects.get(pk=first.game_id)).deal == first.game.deal


def test_a_deal_does_not_follow_from_the_competitions_seed(folder):
    assert lobby_game("tricks").deal != lobby_game("tricks").deal
    assert lobby_game("dots").deal == ""
    run = cup("tricks")
    other = Run(run.organiser, f'game = "tricks"{PAIR}', slug="other")
    other.enter(2)
    assert run.begin()[0].game.deal != other.begin()[0].game.deal


def test_a_competition_keeps_the_file_that_it_began_with(worker, folder):
    run = cup("dots")
    first, second = (fixture.game for fixture in run.begin())
    edit(folder / "dots.py", "size=3", "size=1")
    stop_game(second)

    assert play(first).plies == play(run.advance()[0].game).plies == 24
    assert play(lobby_game("dots")).plies == 4


def test_no_page_runs_a_file_and_a_game_outlives_its_own(worker, folder, client, monkeypatch):
    game = play(lobby_game("dots"))
    (folder / "dots.py").unlink()
    scanning.scan()
    monkeypatch.setattr(plugin, "_run", None)
    user = game.white.entry.entrant.user
    client.force_login(user)

    assert "Red 0, Blue 0" in client.get(game.get_absolute_url()).text
    for path in ("/", "/games/", "/leaderboard/?game=dots", f"/@/{user.username}/", "/games/about/dots/"):
        assert "Dots and Boxes" in client.get(path).text
    for path in ("/agents/", "/lobby/", "/agents/tricks/upload/", "/api/game-types"):
        assert "Blind Tricks" in client.get(path).text and "Dots" not in client.get(path).text
    assert client.post("/api/agents/dots/upload", {"file": zip_upload()}).status_code == 400
    assert "only for Chess" in client.get(f"/games/{game.pk}.pgn").text
    assert text_of(client.get("/games.pgn")) == ""


def test_a_broken_file_is_reported_and_its_last_good_state_plays_on(folder):
    make_user(organiser=True)
    before = games.offered()
    (folder / "chess.py").write_text("")
    (folder / "empty.py").write_text("")
    edit(folder / "dots.py", "self.seat, self.last = 0, None", "1 / 0")

    assert games.offered() == before
    told = "\n".join(Notice.objects.values_list("text", flat=True))
    assert "games/dots.py, line 14: the game raised ZeroDivisionError" in told
    assert "Chess is built in" in told and "no class State" in told


def test_a_game_that_breaks_in_play_costs_no_agent_and_no_worker(worker, folder, monkeypatch):
    make_user(organiser=True)
    edit(folder / "dots.py", "self.seat = 1 - self.seat", "1 / 0")
    noted = []
    monkeypatch.setattr(type(this_worker), "note_game", lambda self, fault: noted.append(fault))
    game = play(lobby_game("dots"))

    assert (game.status, game.result, noted) == ("cancelled", "*", [])
    assert Notice.objects.filter(text__startswith="games/dots.py, line 34").exists()


@pytest.mark.parametrize(
    "name", ["games/dots.py", str(FILES / "dots.py"), "connect4,size=3", "openspiel:hex"]
)
def test_only_what_the_site_offers_can_be_named(folder, client, name):
    with pytest.raises(InputError, match="There is no game"):
        Run(make_user(organiser=True), f'game = "{name}"{PAIR}')
    assert client.get("/api/games", {"game": name}).status_code == 400


def test_a_server_without_the_folder_withdraws_nothing(folder):
    before = games.offered()
    shutil.rmtree(folder)
    scanning.scan()
    assert games.offered() == before


def test_another_process_finds_the_same_game_under_its_key(db, configure, monkeypatch):
    configure(more_games="openspiel:hex(board_size=3)")
    scanning.scan()
    hex_game = games.find_offered("openspiel:hex(board_size=3)")
    with_options = open_game(f"{FILES / 'dots.py'},size=2")
    reordered = replace(with_options.file, options={"long_name": 1e30, "n": 1})
    stored = [hex_game, plugin.game_of(reordered, with_options.facts, "")]
    games.offer(stored, keeping=[])
    monkeypatch.setattr(games, "_by_key", {})

    assert [games.by_key(game.key).key for game in stored] == [game.key for game in stored]
    assert Client().get("/games/about/openspiel:hex(board_size=3)/").status_code == 200


def test_the_lobby_seats_a_house_agent_that_can_play_the_game(folder, client):
    user = make_user()
    agent_for(league_entry(user, "tricks"))
    client.force_login(user)
    terms = {"game_type": "tricks", "minutes": 3, "increment_s": 0, "thinking_s": 0, "action": "house"}

    assert "house:random" in client.post("/lobby/", terms, follow=True).text
    refused = client.post(
        "/api/challenges", {"game": "tricks", "opponent": "house:greedy"}, "application/json"
    )
    assert refused.status_code == 400 and "cannot play Blind Tricks" in refused.text


def test_a_competitions_pages_name_its_game_and_give_its_file(folder, client):
    run = cup("dots")
    (fixture, _) = run.begin()
    edit(folder / "dots.py", "size=3", "size=1")
    for page in ("", "stages/1/", "stages/1/rounds/"):
        assert "Dots and Boxes" in client.get(f"/competitions/cup/{page}", follow=True).text
    pairings = client.get("/competitions/cup/stages/1/rounds/", follow=True).text
    assert f"<th>{fixture.game.white.label}</th>" in pairings and "<th>White</th>" not in pairings
    for path in ("/docs/setup/?competition=cup", "/docs/competitions/cup/"):
        assert "--game dots.py" in client.get(path).text
    assert "size=3" in client.get(f"/games/about/{fixture.game.game_key}/file").text
    run.amend("The Cup", "The Plate")
    assert run.event.plan.played.key == fixture.game.game_key


def test_the_house_plays_each_game_in_turn(folder, configure, monkeypatch):
    configure(house_games=True)
    monkeypatch.setattr("tiltyard.league.jobs.models.Worker.objects.total_cores", lambda now: 1)
    monkeypatch.setattr("tiltyard.league.play.house._NEED_CORES", ())
    for _ in games.offered():
        stop_game(start_house_game(timezone.now()))
    assert list(Game.objects.order_by("pk").values_list("game_type", flat=True)) == list(games.offered())


@pytest.mark.parametrize(("name", "opponent"), [("dots", "greedy"), ("tricks", "random")])
def test_the_set_up_page_names_an_opponent_that_can_play_the_game(folder, client, name, opponent):
    Run(make_user(organiser=True), f'game = "{name}"{PAIR}')
    assert f"match my-agent house:{opponent} " in client.get("/docs/setup/?competition=cup").text
