"""A stage as PGN: one entry for each result that counts, whether or not it was played for."""

from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse

from tiltyard.competitions.state import Progress
from tiltyard.games import Result, Termination, get_game
from tiltyard.league.events.fixtures import tags_of
from tiltyard.league.events.models import Fixture, Stage
from tiltyard.league.watch import exports
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn.writing import to_pgn


def respond(request: HttpRequest, stage: Stage, name: str) -> StreamingHttpResponse:
    counted = stage.event.fixtures.filter(pairing__round__stage=stage, progress=Progress.DONE)

    def write(ids: list[int], origin: str) -> str:
        sides = ("white__entrant", "black__entrant", "pairing__first_version", "pairing__second_version")
        rows = list(counted.filter(pk__in=ids).select_related("pairing__round__stage", *sides).order_by("pk"))
        games = exports.load_games([row.game_id for row in rows if row.game_id])
        return "".join(
            exports.pgn_of(games[row.game_id], origin, _rulings(row))
            if row.game_id
            else _unplayed(row, origin)
            for row in rows
        )

    return exports.respond(
        request, list(counted.order_by("pk").values_list("pk", flat=True)), name, "pgn", write
    )


def _rulings(fixture: Fixture) -> dict[str, str]:
    armageddon = {"Armageddon": "1"} if fixture.armageddon else {}
    return armageddon | ({"Termination": "abandoned", "Ending": "forfeit"} if fixture.forfeit else {})


def _unplayed(fixture: Fixture, origin: str) -> str:
    event, pairing = fixture.event, fixture.pairing
    record = GameRecord(
        game=event.plan.game,
        white=str(fixture.white),
        black=str(fixture.black),
        start_fen=fixture.opening or get_game(event.plan.game).start_fen,
        result=Result(fixture.result),
        termination=Termination.STOPPED,
        reason="Forfeited without play." if fixture.forfeit else "An organiser set this result without play.",
        moves=[],
        started_at=pairing.round.started_at,
        tags=tags_of(event, pairing),
    )
    versions = {pairing.first_id: pairing.first_version, pairing.second_id: pairing.second_version}
    headers = {
        "Site": origin + reverse("events:fixture", args=[event.slug, fixture.pk]),
        "Termination": "adjudication",
    }
    for side, entrant in (("White", fixture.white), ("Black", fixture.black)):
        if not entrant.house and (version := versions[entrant.pk]):
            headers[f"{side}Version"] = str(version.number)
    return to_pgn(record, headers | _rulings(fixture))
