import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.players.llm.reply import Reading, read_reply

LEGAL = ["e2e4", "e1g1", "e7e8q"]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("Centre. <uci_move>e2e4</uci_move> Good.", Reading("e2e4", None, "Centre. Good.")),
        ("<UCI_Move>\n e7e8q </uci_MOVE>", Reading("e7e8q", None, "")),
        ("<think>Try <uci_move>e1g1</uci_move></think>", Reading("e1g1", None, "Try")),
        ("<uci_move>a1a8</uci_move><uci_move>e2e4</uci_move>", Reading(None, "illegal", "e2e4")),
        ("<rationale>Lost.</rationale><uci_move> ReSiGn </uci_move>", Reading(None, None, "Lost.")),
        ("I play e2e4", Reading(None, "missing", "I play e2e4")),
        ("<uci_move>e2e4", Reading(None, "missing", "e2e4")),
        *((f"<uci_move>{move}</uci_move>", Reading(None, "illegal", "")) for move in ("e7e8", "e1h1")),
        *(
            (f"<uci_move>{move}</uci_move>", Reading(None, "malformed", ""))
            for move in ("E2E4", "e4", "0000", "")
        ),
    ],
)
def test_reading_a_reply(text, reading):
    assert read_reply(text, LEGAL) == reading


@given(st.text().filter(lambda text: "<uci_move>" not in text.lower()), st.text())
def test_the_first_move_counts_whatever_surrounds_it(before, after):
    assert read_reply(f"{before}<uci_move>e2e4</uci_move>{after}", LEGAL).move == "e2e4"
