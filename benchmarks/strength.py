"""ShiRi's matches, and the ratings of her levels. Exits with 1 if she misses a target or fails in a game."""

import argparse
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from itertools import pairwise
from pathlib import Path

from tiltyard.api import play_match
from tiltyard.players.house.levels import LEVELS
from tiltyard.scoring.bradley_terry import fit_ratings
from tiltyard.scoring.elo import score_from_elo

HERE = Path(__file__).parent
RELEASE = "9a6790a"
STOCKFISH = "uci:stockfish,UCI_LimitStrength=true,UCI_Elo={}"
# The opponent, the game, the clock, the games, and the score that she must reach.
MATCHES = {
    "stockfish": (STOCKFISH.format(1900), "chess", "6+0.1", 100, 0.5),
    "released": (RELEASE, "breakthrough", "6+0.1", 100, 0.75),
    "unguided-chess": ("house:shiri-unguided", "chess", "0.5+0.02", 300, 0.55),
    "unguided-breakthrough": ("house:shiri-unguided", "breakthrough", "0.5+0.02", 300, 0.6),
}
LEVEL_GAMES = 40
# The levels that also play Stockfish, and at which UCI_Elo. It is limited by nodes, so load changes nothing.
CHESS_ANCHORS = {"house:shiri-3": 1350, "house:shiri-5": 1700, "house:shiri-7": 2000}
# Breakthrough has no scale outside Tiltyard.
BREAKTHROUGH_ANCHOR = {"house:shiri-4": 1400}


def released_agent(folder):
    shutil.copytree(HERE / "shiri_released", folder)
    command = ["git", "archive", "--prefix=shiri/", f"{RELEASE}:src/tiltyard/inside/shiri"]
    packed = subprocess.run(command, cwd=HERE.parent, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)
    return folder


def play(first, second, game, clock, games, concurrency):
    match = play_match(
        first, second, game=game, tc=clock, games=games, rules="agl-shiri", overrides={"warm": False},
        openings="balanced", seed=1, snapshot=True, concurrency=concurrency,
    )  # fmt: skip
    failures = sum(len(record.failures) for record in match.games) + match.void
    low, high = (score_from_elo(elo) for elo in (match.elo.low, match.elo.high))
    print(
        f"{game}, {clock}: {first} against {second}: +{match.wins} ={match.draws} -{match.losses}, "
        f"{match.elo.score:.1%} ({low:.1%} to {high:.1%}), {failures} failures",
        flush=True,
    )
    return match, failures


def meets_target(name, concurrency):
    opponent, game, clock, games, target = MATCHES[name]
    with tempfile.TemporaryDirectory() as scratch:
        if opponent == RELEASE:
            opponent = released_agent(Path(scratch, "shiri-0.1.0"))
        match, failures = play("house:shiri", opponent, game, clock, games, concurrency)
    return match.elo.score >= target and not failures


def levels_rise(game, concurrency):
    levels = [f"house:{kind}" for kind in LEVELS]
    pairings, anchors = [(higher, lower) for lower, higher in pairwise(levels)], BREAKTHROUGH_ANCHOR
    if game == "chess":
        engines = {level: f"{STOCKFISH.format(elo)},nodes=50000" for level, elo in CHESS_ANCHORS.items()}
        anchors = {engine: CHESS_ANCHORS[level] for level, engine in engines.items()}
        pairings += engines.items()
    results, rising = [], True
    for first, second in pairings:
        match, failures = play(first, second, game, "inf", LEVEL_GAMES, concurrency)
        rising &= not failures and (second not in levels or match.elo.score > 0.5)
        points = [1] * match.wins + [0.5] * match.draws + [0] * match.losses
        results += [(first, second, point) for point in points]
    ratings = fit_ratings(results, anchors)
    for level in levels:
        print(f"{game}: {level}: {ratings[level].value:.0f} ± {ratings[level].margin:.0f}")
    return rising


def main():
    parts = [*MATCHES, "levels-chess", "levels-breakthrough"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--concurrency", type=int, help="games at once")
    options = parser.parse_args()
    held = [
        meets_target(part, options.concurrency)
        if part in MATCHES
        else levels_rise(part.removeprefix("levels-"), options.concurrency)
        for part in options.only or parts
    ]
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
