"""What an agent's failure, or a game's length, does to the result."""

from tiltyard.games import Colour, Ending, GameFacts, Position, Result, Termination
from tiltyard.records.game import Failure
from tiltyard.rulesets import RuleSet

BOTH_FAILED_TO_START = Ending(Result.NONE, Termination.BOTH_FAILED, "Neither agent started.")


def loss(failure: Failure) -> Ending:
    return Ending(Result.win_for(failure.colour.other), failure.kind, failure.reason)


def resignation(failure: Failure) -> Ending:
    reason = f"{failure.reason} That counts as a resignation."
    return Ending(Result.win_for(failure.colour.other), Termination.RESIGNATION, reason)


def both_failed(failure: Failure, facts: GameFacts) -> Ending:
    reason = f"{failure.reason} {facts.label(failure.colour.other)} had died already, so the game is void."
    return Ending(Result.NONE, Termination.BOTH_FAILED, reason)


def flag(failure: Failure, position: Position, rules: RuleSet) -> Ending:
    other = failure.colour.other
    if rules.flag_needs_mating_material and not position.can_win(other):
        reason = f"{failure.colour.label} ran out of time, but {other.label} cannot mate."
        return Ending(Result.DRAW, Termination.FLAG, reason)
    return loss(failure)


def at_ply_cap(position: Position, rules: RuleSet, plies: int) -> Ending:
    reached, lead = f"The game reached {plies} plies", position.material_lead()
    if rules.ply_cap_result == "draw" or lead is None:
        return Ending(Result.DRAW, Termination.PLY_CAP, f"{reached}.")
    if lead == 0:
        return Ending(Result.DRAW, Termination.PLY_CAP, f"{reached} with level material.")
    leader = Colour.WHITE if lead > 0 else Colour.BLACK
    reason = f"{reached} with {leader.label} ahead in material by {abs(lead)}."
    return Ending(Result.win_for(leader), Termination.PLY_CAP, reason)
