import re
import textwrap
from html import unescape

import chess
import pytest

from tests.league.events.running import SWISS, Run
from tests.league.factories import make_user
from tiltyard.league.manual.urls import PAGES

pytestmark = pytest.mark.django_db


def test_the_limits_shown_are_those_in_force(client, configure, settings):
    assert "<td>512 MB</td><td>256 MB</td>" in client.get("/docs/rules/").text
    (settings.DATA_DIR / "strict.toml").write_text('extends = "agl"\nmemory_mb = 1777\nfailed_move = "lose"')
    configure(league_rules="strict.toml", limits={"upload_mb": 13})

    page = client.get("/docs/rules/").text
    assert "<td>1,777 MB</td>" in page and "An upload may be 13 MB" in page
    assert "A random legal move is played" not in page


def test_the_examples_play_a_legal_move(client):
    blocks = re.findall(r"<pre><code>(import.*?)</code>", client.get("/docs/setup/").text, re.DOTALL)
    agent, champion = {}, {}
    exec(textwrap.dedent(unescape(blocks[0])), agent)
    exec(textwrap.dedent(unescape(blocks[1])), champion)
    legal = {move.uci() for move in chess.Board().legal_moves}
    assert agent["get_move"](chess.STARTING_FEN, 1000) in legal
    assert champion["get_move"](champion["load"](None), chess.STARTING_FEN, "w") in legal


@pytest.mark.parametrize("path", ["/", "/docs/", *(f"/docs/{slug}/" for slug in PAGES)])
def test_every_link_leads_somewhere(client, path):
    for link in set(re.findall(r'<a [^>]*href="([^"#]*)"', client.get(path).text)):
        assert link, "an empty link"
        if link.startswith("/"):
            assert client.get(unescape(link)).status_code in (200, 302), link


def test_set_up_teaches_the_commands_for_the_competition_that_led_to_it(client):
    Run(make_user(organiser=True), 'game = "breakthrough"' + SWISS)
    link = re.search(r'href="(/docs/setup/[^"]*)"', client.get("/docs/competitions/cup/").text)[1]
    page = client.get(link).text
    assert "uv tool install" in page and "--rules agl" not in page
    assert "check my-agent --rules http://testserver/competitions/cup/ --game breakthrough" in page
    assert "submit my-agent --site http://testserver --competition cup --game breakthrough" in page
    league = client.get("/docs/setup/").text
    assert "--rules agl" in league and "--competition" not in league
    assert client.get("/docs/setup/?competition=league").status_code == 404
