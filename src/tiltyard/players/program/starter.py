from tiltyard.faults import InputError
from tiltyard.games import Game
from tiltyard.players import starters
from tiltyard.sandbox.toolchains.described import toolchains

next_steps = starters.usual_steps


def files(game: Game, language: str) -> dict[str, bytes]:
    toolchain = toolchains().get(language)
    if toolchain is None or not toolchain.starter:
        choices = ", ".join(name for name, each in toolchains().items() if each.starter)
        raise InputError(f"Give a program's --language: one of {choices}.")
    return {name: text.encode() for name, text in toolchain.starter.items()}
