"""Orders: plain data that says what to do, and can be sent to any machine. Each yields events and one result.

An order names bundles by their hashes, and a game by its key. Their paths mean nothing on another machine.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from tiltyard.arena.demand import Demand
from tiltyard.arena.shared_cores import GAMES_PER_CORE
from tiltyard.intake.agent import Agent
from tiltyard.players.base import Seat
from tiltyard.players.contracts import adapter_for
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import RuleSet


@dataclass(frozen=True)
class Needs:
    cores: float = 1
    memory_mb: int = 0
    # Whose range of speeds the node must be in.
    rules: RuleSet | None = None
    runs_entrants: bool = True


class Order:
    @property
    def agents(self) -> tuple[Agent, ...]:
        return ()

    @property
    def game_key(self) -> str | None:
        return None

    def needs(self) -> Needs:
        return Needs(runs_entrants=False)

    def with_agents(self, change: Callable[[Agent], Agent]) -> Self:
        return self


@dataclass(frozen=True)
class Play(Order):
    """Its events are the game's, and its result is a GameRecord."""

    spec: GameSpec
    background: bool = False

    @property
    def agents(self) -> tuple[Agent, ...]:
        return self.spec.white.agent, self.spec.black.agent

    @property
    def game_key(self) -> str:
        return self.spec.game

    def needs(self) -> Needs:
        spec = self.spec
        demand = Demand.of(
            spec, [adapter_for(seat).describe(seat, spec.game) for seat in spec.seats.values()]
        )
        if demand.shares_a_core:
            return Needs(1 / GAMES_PER_CORE, rules=spec.rules)
        return Needs(demand.cores, demand.memory_mb, spec.rules)

    def with_agents(self, change: Callable[[Agent], Agent]) -> Self:
        white, black = (replace(seat, agent=change(seat.agent)) for seat in self.spec.seats.values())
        return replace(self, spec=replace(self.spec, white=white, black=black))


@dataclass(frozen=True)
class _ForSeat(Order):
    seat: Seat
    game: str

    @property
    def agents(self) -> tuple[Agent, ...]:
        return (self.seat.agent,)

    @property
    def game_key(self) -> str:
        return self.game

    def needs(self) -> Needs:
        return Needs(1, self.seat.rules.memory_mb, self.seat.rules)

    def with_agents(self, change: Callable[[Agent], Agent]) -> Self:
        return replace(self, seat=replace(self.seat, agent=change(self.seat.agent)))


class Prepare(_ForSeat):
    """Installs and builds what the seat needs, or raises RefusedError."""


class Check(_ForSeat):
    """Its events are lines of progress, and its result is a CheckReport."""

    def needs(self) -> Needs:
        """It starts at once, and shares the node's cores by the move."""
        return replace(super().needs(), cores=0)


@dataclass(frozen=True)
class Ask(_ForSeat):
    """A fresh copy of the agent moves in this position. The result is an Answer."""

    fen: str


@dataclass(frozen=True)
class Analyse(Order):
    """The result is Stockfish's name and its Evaluation. With no position, it is only the name."""

    fen: str | None
    depth: int = 1
