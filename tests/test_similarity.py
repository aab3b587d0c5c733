from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.submissions import STARTER, disguised, grown
from tiltyard.similarity import fingerprints, rank_pairs, shared_passages

HANDED_OUT, NOTHING = fingerprints(STARTER), fingerprints({})
C = """int best(int *cells, int count) { // The largest.
    int top = -1000;
    for (int at = 0; at < count; at++) if (cells[at] > top) top = cells[at] * 3;
    return top + 7;
}
"""


@pytest.mark.parametrize("seed", range(2))
def test_among_100_submissions_the_copies_rank_above_every_independent_pair(seed):
    random = Random(seed)
    originals = [grown(random, random.randint(2, 8)) for _ in range(88)] + [STARTER] * 2
    pairs = rank_pairs([*originals, *(disguised(random, each) for each in originals[:10])], HANDED_OUT, 5000)
    assert {(pair.first, pair.second) for pair in pairs[:10]} == {(at, 90 + at) for at in range(10)}
    assert pairs[9].share > 1.5 * pairs[10].share
    assert (88, 89) not in {(pair.first, pair.second) for pair in pairs}


def test_what_most_have_was_handed_out_too():
    random = Random(0)
    library = {"library.py": grown(random, 10)["position.py"]}
    pairs = rank_pairs([grown(random, 5) | library for _ in range(12)], HANDED_OUT, 100)
    assert all(pair.share < 0.3 for pair in pairs)


def test_a_passage_is_found_in_a_language_with_braces_whatever_its_names_and_comments():
    copy = "/* Mine.\n */\n" + C.replace("cells", "xs").replace("// The largest.", "").replace("top", "m")
    (passage,) = shared_passages({"a.c": C}, {"b.c": copy}, NOTHING)
    assert (passage.first.text, passage.second.file, passage.second.first_line) == (C.strip(), "b.c", 3)
    assert shared_passages({"a.c": C}, {"b.c": copy}, fingerprints({"starter.c": C})) == []


@given(st.text("ab1 \n\"'\\\\/*#`(é", max_size=200), st.sampled_from(["a.py", "a.rs"]))
def test_any_text_shares_with_itself_only_lines_that_it_has(text, name):
    passages = shared_passages({name: text}, {name: text}, NOTHING)
    assert bool(passages) == bool(len(fingerprints({name: text})))
    assert all(each.first.text in text for each in passages)
