"""house:search against house:random, at 3+0.05. Exits with 1 if it scores under 90% at either game."""

import sys

from tiltyard.api import play_match

GAMES = 100


def main():
    scores = []
    for game in ("connect4", "othello"):
        match = play_match("house:search", "house:random", game=game, games=GAMES, tc="3+0.05", seed=1)
        failures = sum(len(record.failures) for record in match.games)
        scores.append((match.wins + match.draws / 2) / GAMES)
        print(
            f"{game:<10}+{match.wins} ={match.draws} -{match.losses}: {scores[-1]:.0%}, {failures} failures"
        )
    return int(min(scores) < 0.9)


if __name__ == "__main__":
    sys.exit(main())
