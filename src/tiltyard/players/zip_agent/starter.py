from tiltyard.games import Game
from tiltyard.players import starters

next_steps = starters.usual_steps


def files(game: Game, language: str) -> dict[str, bytes]:
    if game.is_plugin:
        return {"agent.py": starters.read("turn_agent.py.txt")}
    return starters.searcher("agent.py", game)
