"""Ranks 1,000 submissions, beside the time that Python takes to tokenize them. Exits with 1 over a minute."""

import io
import sys
import time
import tokenize
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.submissions import STARTER, disguised, grown
from tiltyard.similarity import fingerprints, rank_pairs

COUNT, COPIES = 1000, 20


def main():
    random = Random(0)
    submissions = [grown(random, random.randint(5, 40)) for _ in range(COUNT - COPIES)]
    submissions += [disguised(random, each) for each in submissions[:COPIES]]
    texts = [text for files in submissions for text in files.values()]
    began = time.process_time()
    for text in texts:
        list(tokenize.generate_tokens(io.StringIO(text).readline))
    baseline_s, began = time.process_time() - began, time.process_time()
    pairs = rank_pairs(submissions, fingerprints(STARTER), 200)
    took_s = time.process_time() - began
    found = sum(pair.second - pair.first == COUNT - COPIES for pair in pairs[:COPIES])
    print(f"{COUNT} submissions, {sum(map(len, texts)) / 1e6:.0f} MB: {took_s:.1f} s of one core")
    print(f"{took_s / baseline_s:.2f} times Python's tokenize. {found} of {COPIES} copies lead the list.")
    return int(took_s > 60 or found < COPIES)


if __name__ == "__main__":
    sys.exit(main())
