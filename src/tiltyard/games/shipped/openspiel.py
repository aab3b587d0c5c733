"""A game of OpenSpiel's, whose documentation has the rules. Moves and views are its own text."""

import copy
import random

import pyspiel

# The registry writes the chosen game here.
NAME = "tic_tac_toe"

GAME = pyspiel.load_game(NAME)
KIND = GAME.get_type()
TITLE = KIND.long_name
HIDDEN = KIND.information != pyspiel.GameType.Information.PERFECT_INFORMATION
CHANCE = KIND.chance_mode != pyspiel.GameType.ChanceMode.DETERMINISTIC


class State:
    def __init__(self, seed: int) -> None:
        self.spiel = GAME.new_initial_state()
        self.dice = random.Random(seed) if CHANCE else None
        self.plies = 0
        self.settle()

    def __deepcopy__(self, memo: object) -> "State":
        twin = copy.copy(self)
        twin.spiel, twin.dice = self.spiel.clone(), copy.copy(self.dice)
        return twin

    def to_move(self) -> int:
        return max(0, int(self.spiel.current_player()))

    def legal_moves(self) -> list[str]:
        return list(self.actions)

    def play(self, move: str) -> None:
        self.spiel.apply_action(self.actions[move])
        self.plies += 1
        self.settle()

    def scores(self) -> list[float] | None:
        return list(self.spiel.returns()) if self.spiel.is_terminal() else None

    def view(self, seat: int | None) -> str:
        if not HIDDEN:
            return str(self.spiel)
        if seat is None:
            return f"Moves so far: {self.plies}"
        if KIND.provides_information_state_string:
            return str(self.spiel.information_state_string(seat))
        return str(self.spiel.observation_string(seat))

    def settle(self) -> None:
        """Throws the dice until a seat is to move, and names its actions."""
        while self.dice and self.spiel.is_chance_node():
            outcomes, odds = zip(*self.spiel.chance_outcomes(), strict=True)
            self.spiel.apply_action(self.dice.choices(outcomes, odds)[0])
        self.actions: dict[str, int] = {}
        for action in self.spiel.legal_actions():
            name = " ".join(self.spiel.action_to_string(action).split())
            self.actions[name if name and name not in self.actions else f"{name}#{action}"] = action
