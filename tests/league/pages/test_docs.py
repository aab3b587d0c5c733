import re
import textwrap
from html import unescape

import chess
import pytest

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
