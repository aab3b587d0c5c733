"""Reads a stage in every way that the site offers, and holds that they all give one account of it."""

import csv
import html
import io
import re
from collections import Counter

import chess.pgn
from asgiref.sync import async_to_sync

from tiltyard.competitions import export
from tiltyard.competitions import state as core
from tiltyard.competitions.standings import standings
from tiltyard.games import Result
from tiltyard.scoring.trf import parse_trf

POINTS = {"1-0": (1, 0), "1/2-1/2": (0.5, 0.5), "0-1": (0, 1), "*": (0, 0)}
SHOWN = {"1-0": "1–0", "1/2-1/2": "½–½", "0-1": "0–1", "*": "0–0"}


def rows_of(page):
    """The text of each cell of the page's first table."""
    body = page.partition("<tbody>")[2].partition("</tbody>")[0]
    return [
        [
            " ".join(html.unescape(re.sub("<[^>]+>", " ", cell)).split())
            for cell in re.findall("<t[dh].*?</t[dh]>", row, re.S)
        ]
        for row in body.split("</tr>")[:-1]
    ]


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def pgn_headers(response):
    async def read():
        return b"".join([part async for part in response]).decode()

    text = io.StringIO(async_to_sync(read)())
    return list(iter(lambda: chess.pgn.read_headers(text), None))


class Accounts:
    def __init__(self, client, stage):
        self.get, self.stage, self.event = client.get, stage, stage.event
        self.page = stage.get_absolute_url()
        self.api = f"/api{self.page.rstrip('/')}"
        self.json = self.get(f"{self.page}export.json").json()["stages"][0]
        self.lines = self.json["standings"]
        self.entrants = {
            each["id"]: each for each in self.get(f"/api/competitions/{self.event.slug}/entrants").json()
        }
        self.games = pgn_headers(self.get(f"{self.page}export.pgn"))

    def check(self):
        self.check_statuses()
        self.check_tables()
        self.check_games()
        self.check_recomputation()

    def check_statuses(self):
        for line in self.lines:
            assert line["status"] == self.entrants[line["entrant"]]["status"]
            if line["status"] == "disqualified":
                assert line["rank"] is None and line["reached"] != "Winner"
            if line["reached"] == "Still in":
                assert self.entrants[line["entrant"]]["place"] == "playing"
        ranks = [line["rank"] for line in self.lines if line["rank"]]
        assert all(rank == 1 + sum(other < rank for other in ranks) for rank in ranks)

    def check_tables(self):
        assert self.get(self.api).json()["standings"] == self.lines
        told = [(str(line["rank"] or ""), line["name"], line["points"], line["games"]) for line in self.lines]
        table = csv_rows(self.get(f"{self.page}export.csv"))
        assert [(row["Rank"], row["Name"], float(row["Points"]), int(row["Games"])) for row in table] == told
        assert [row["Status"] for row in table] == [line["status"] for line in self.lines]
        page = self.get(self.page).text
        at = -2 - len(getattr(self.stage.plan, "tiebreaks", ()))
        for row, line in zip(rows_of(page), self.lines, strict=True):
            assert (row[0], float(row[at]), int(row[at + 1])) == (
                str(line["rank"] or ""),
                line["points"],
                line["games"],
            )
            assert row[1].startswith(line["name"]) and (line["status"] in row[1]) == (
                line["status"] != "active"
            )
            assert line["reached"] in (None, row[2])
        if self.stage.plan.format in ("swiss", "round-robin") and self.lines:
            text = self.get(f"{self.page}export.trf").text.replace("\r", "")
            ranks = [line[85:89].strip() for line in text.splitlines() if line.startswith("001")]
            rows = parse_trf(text, "export").rows
            if self.json["rounds"]:
                read = [(rank, row.name, row.points) for rank, row in zip(ranks, rows, strict=True)]
                assert sorted(read) == sorted(each[:3] for each in told)

    def check_games(self):
        for each in self.json["rounds"]:
            assert self.get(f"{self.api}/rounds/{each['number']}").json() == each["pairings"]
            rows = [row for row in rows_of(self.get(f"{self.page}rounds/{each['number']}/").text) if row[3]]
            fixtures = [fixture for pairing in each["pairings"] for fixture in pairing["fixtures"]]
            for row, fixture in zip(rows, fixtures, strict=True):
                assert row[2].startswith(
                    SHOWN.get(fixture["result"], ("to play", "pending", "postponed", "not played"))
                )
                assert ("forfeit" in row[2]) == fixture["forfeit"]
                assert row[1].endswith((f"v{fixture['white_version']}", "anchor"))
                if fixture["game"]:
                    game = self.get(f"/api/games/{fixture['game']}").json()
                    assert (game["status"] == "finished") == (fixture["progress"] == "done")
                    assert game["result"] == (fixture["result"] or "*")
        counted = self.event.competition.games.filter(tags__event__endswith=str(self.stage)).exclude(
            result="*"
        )
        assert {f"games/{game.pk}/" for game in counted} <= {
            game["Site"].split("/", 3)[3] for game in self.games
        }

    def check_recomputation(self):
        """Who was paired comes from the JSON. Every result comes from the PGN."""
        points, played = Counter(), Counter()
        for game in self.games:
            for side, got in zip(("White", "Black"), POINTS[game["Result"]], strict=True):
                points[game[side]] += got
                played[game[side]] += game["Ending"] != "forfeit"
        for pairing in (pairing for each in self.json["rounds"] for pairing in each["pairings"]):
            if pairing["second"] is None and self.stage.plan.format == "swiss":
                points[self.entrants[pairing["first"]]["name"]] += self.stage.plan.games_per_pairing
        assert all(
            (line["points"], line["games"]) == (points[line["name"]], played[line["name"]])
            for line in self.lines
        )

        unused = {(game["Round"], game["White"], "Armageddon" in game): game for game in self.games}
        assert len(unused) == len(self.games)
        rounds = [
            core.Round(
                each["number"],
                self.stage.started_at,
                [
                    self.pairing(f"{each['number']}.{at}", told, unused)
                    for at, told in enumerate(each["pairings"], 1)
                ],
            )
            for each in self.json["rounds"]
        ]
        assert not unused
        competitors = {
            each.pk: core.Competitor(
                each.pk,
                str(each),
                self.entrants[each.pk]["version"],
                each.version and each.version.created_at,
                status=core.Status(self.entrants[each.pk]["status"]),
                house=each.house,
            )
            for each in self.event.registrations.select_related("entrant", "version").order_by("pk")
        }
        stage = core.StageState(self.stage.seeds, self.stage.started_at, rounds, self.json["finished"])
        state = core.State(
            competitors, [stage] * self.stage.number, cancelled=self.event.phase == "cancelled"
        )
        assert (
            list(map(export.describe_line, standings(self.event.plan, state, self.stage.index))) == self.lines
        )

    def pairing(self, board, told, unused):
        pairing = core.Pairing(told["first"], told["second"])
        for each in told["fixtures"]:
            fixture = core.Fixture(each["white"], each["black"], armageddon=each["armageddon"])
            pairing.fixtures.append(fixture)
            if game := unused.pop((board, self.entrants[fixture.white]["name"], fixture.armageddon), None):
                fixture.progress, fixture.result = core.Progress.DONE, Result(game["Result"])
                fixture.forfeit = game["Ending"] == "forfeit"
                for side in ("white", "black"):
                    number = game.get(f"{side.capitalize()}Version")
                    pairing.versions[each[side]] = number and int(number)
                    assert pairing.versions[each[side]] in (None, each[f"{side}_version"])
        return pairing
