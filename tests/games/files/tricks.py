"""Each seat is dealt five cards from a pack numbered 100 to 999. Both lay a card face down, and the higher
takes the trick and leads the next. No card is ever turned up. The most tricks win.

A move is `lay` and one of your cards, such as `lay c512`.
"""

import random

TITLE = "Blind Tricks"
SEATS = ("North", "South")
HIDDEN = True
CHANCE = True


class State:
    def __init__(self, seed):
        dealer = random.Random(seed)
        cards = [f"c{number}" for number in dealer.sample(range(100, 1000), 10)]
        self.hands = [sorted(cards[:5]), sorted(cards[5:])]
        self.seat, self.led, self.tricks = dealer.randrange(2), None, [0, 0]

    def to_move(self):
        return self.seat

    def legal_moves(self):
        return [f"lay {card}" for card in self.hands[self.seat]]

    def play(self, move):
        card = move.removeprefix("lay ")
        self.hands[self.seat].remove(card)
        if self.led is None:
            self.seat, self.led = 1 - self.seat, card
        else:
            self.seat, self.led = self.seat if card > self.led else 1 - self.seat, None
            self.tricks[self.seat] += 1

    def scores(self):
        return None if any(self.hands) else self.tricks

    def view(self, seat):
        hands = [f"{name}: {' '.join(cards)}" for name, cards in zip(SEATS, self.seen_by(seat), strict=True)]
        return "\n".join([*hands, self.tally()])

    def picture(self, seat):
        north, south = self.seen_by(seat)
        faces = {card: {"shape": "card", "colour": "white", "text": card[1:]} for card in north + south}
        return {
            "grid": [south, ["", "", "?" if self.led else "", "", ""], north],
            "pieces": faces | {"?": {"shape": "card", "colour": "red"}},
            "board": "green",
            "lines": False,
            "caption": self.tally(),
        }

    def seen_by(self, seat):
        return [hand if owner == seat else ["?"] * len(hand) for owner, hand in enumerate(self.hands)]

    def tally(self):
        return "Tricks: North {}, South {}".format(*self.tricks)
