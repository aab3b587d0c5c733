"""Pairing and rating at the real Chessathon's size, and how often the rating intervals hold the truth."""

import argparse
import time
from datetime import UTC, datetime

import numpy as np

from tiltyard.competitions import local, steps
from tiltyard.competitions.loading import build_plan
from tiltyard.competitions.standings import standings
from tiltyard.competitions.state import Competitor, State
from tiltyard.games import Result
from tiltyard.scoring.bradley_terry import fit_ratings

NOW = datetime(2027, 1, 1, tzinfo=UTC)
RESULTS = {1: Result.WHITE_WINS, 0.5: Result.DRAW, 0: Result.BLACK_WINS}
# Between equals, this share of games is drawn.
DRAWS = 0.3
SPREAD = 300
UPLOAD_CHANGE = 100


def play(white_rating, black_rating, chance):
    """White's points, whose mean is Elo's expected score."""
    expected = 1 / (1 + 10 ** ((black_rating - white_rating) / 400))
    half_draw, roll = DRAWS * np.minimum(expected, 1 - expected), chance.random(np.shape(expected))
    return (roll < expected - half_draw) / 2 + (roll < expected + half_draw) / 2


def run_stage(stage, truth, chance, *, with_anchor=False, uploads=0):
    """Returns the final standings, and the seconds that each round took to pair and rank.

    After each round, a share `uploads` of the teams change their version, and so their place in `truth`.
    """
    plan = build_plan({"name": "Simulated", "stages": [stage]}, "benchmark", NOW)
    seeding = truth + chance.normal(0, 100, len(truth))
    state = State({at: Competitor(at, f"Team {at}", at, rating=rating) for at, rating in enumerate(seeding)})
    state.competitors[0].house = "greedy" if with_anchor else ""
    seconds = []
    while True:
        began = time.perf_counter()
        step = local.advance(plan, state, NOW)
        if isinstance(step, steps.Finished):
            return standings(plan, state, 0), seconds
        for _, game in step.games:
            local.finish(game, RESULTS[float(play(truth[game.white], truth[game.black], chance))])
        if len(state.stages[0].rounds) < stage["rounds"]:
            for team in np.flatnonzero(chance.random(len(truth) - 1) < uploads) + 1:
                state.competitors[team].version += len(truth)
                truth[team] += chance.normal(0, UPLOAD_CHANGE)
        if not with_anchor:
            standings(plan, state, 0)
        seconds.append(time.perf_counter() - began)


def random_games(agents, games, chance):
    truth = chance.normal(1500, SPREAD, agents)
    white = chance.integers(0, agents, games)
    black = (white + chance.integers(1, agents, games)) % agents
    points = play(truth[white], truth[black], chance)
    return truth, list(zip(white.tolist(), black.tolist(), points.tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=334)
    parser.add_argument("--rounds", type=int, default=13)
    parser.add_argument("--simulations", type=int, default=40)
    options = parser.parse_args()
    chance = np.random.default_rng(1)

    swiss = {"format": "swiss", "rounds": options.rounds, "games_per_pairing": 2}
    _, seconds = run_stage(swiss, chance.normal(1500, SPREAD, options.teams), chance)
    print(
        f"Swiss, {options.teams} teams, {len(seconds)} rounds: pairing and ranking took "
        f"{np.mean(seconds):.2f} s a round, {max(seconds):.2f} s at most (target: under 15 s)"
    )

    truth, games = random_games(500, 25_000, chance)
    began = time.perf_counter()
    fit_ratings(games, {0: truth[0]})
    print(f"Rating fit, 500 agents, 25,000 games: {time.perf_counter() - began:.2f} s (target: under 2 s)")

    held = []
    for _ in range(options.simulations):
        truth, games = random_games(500, 25_000, chance)
        ratings = fit_ratings(games, {0: truth[0], 1: truth[1]})
        held.append(
            np.mean([abs(ratings[at].value - truth[at]) <= ratings[at].margin for at in range(2, 500)])
        )
    report_coverage("random pairings, 500 agents, 25,000 games", held)

    ladder = {"format": "ladder", "rounds": 30, "games_per_pairing": 2, "anchors": {"greedy": 1000}}
    for uploads in (0, 0.1):
        held = []
        for _ in range(options.simulations):
            truth = np.array([1000, *chance.normal(1300, SPREAD, 39)])
            lines, _ = run_stage(ladder, truth, chance, with_anchor=True, uploads=uploads)
            rated = [(line.rating.rating, truth[line.competitor.id]) for line in lines if line.rank]
            held.append(np.mean([abs(rating.value - true) <= rating.margin for rating, true in rated]))
        report_coverage(f"a ladder, 40 agents, 30 rounds, {uploads:.0%} of them upload after each", held)


def report_coverage(what, held):
    error = np.std(held) / np.sqrt(len(held))
    print(f"95% intervals held the true rating {np.mean(held):.1%} ± {error:.1%} of the time: {what}")


if __name__ == "__main__":
    main()
