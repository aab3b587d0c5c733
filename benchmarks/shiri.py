"""ShiRi's simulations a second on one core with full stores, beside the same search without guidance."""

import argparse
import time

from tiltyard.inside.shiri.memory import DRAW, LOSS, WIN
from tiltyard.inside.shiri.mind import GAMES, Mind, warm_up

# Each game's start, and a position from its middle.
MIDDLES = {
    "breakthrough": "B1BB1B1B/1B1BB1B1/2BB1B2/1B2W3/2W2B2/1W1WW1W1/W1W2W1W/1W1WW1W1 w",
    "chess": "r1bq1rk1/pp2bppp/2n1pn2/2pp4/3P4/2PBPN2/PP1N1PPP/R1BQ1RK1 w - - 0 8",
}


def fill(mind):
    """A store is between seven eighths full and full once it has begun to evict."""
    memory, usual = mind.memory, mind.settings
    mind.settings = usual._replace(store_rate=1.0)
    while min(memory.sizes[WIN], memory.sizes[LOSS]) < usual.store_size * 7 // 8:
        mind.practise()
    mind.settings = usual
    # Draws are too rare to fill their store, so it gets a copy of the losses.
    for table in (memory.vectors, memory.records, memory.sizes, memory.slots, memory.sums, memory.totals):
        table[DRAW] = table[LOSS]


def rate(mind, seconds):
    began = time.perf_counter()
    return mind.think(seconds).simulations / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="of search in each position")
    seconds = parser.parse_args().seconds
    for name, game in GAMES.items():
        warm_up(name)
        for phase, fen in (("start", game.start_fen), ("middle", MIDDLES[name])):
            plain = rate(Mind(name, fen, settings=game.settings._replace(guided=False)), seconds)
            mind, practised = Mind(name, fen), Mind(name, fen)
            fill(practised)
            mind.memory = practised.memory
            guided = rate(mind, seconds)
            print(
                f"{name}, {phase}: {guided:,.0f} simulations a second with {mind.memory.sizes.sum():,} "
                f"records, {guided / plain:.2f} of the {plain:,.0f} without guidance"
            )


if __name__ == "__main__":
    main()
