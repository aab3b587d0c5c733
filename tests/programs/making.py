"""Programs written in a test."""

import uuid

from tests.support import write_files
from tiltyard.arena.check import check_agent
from tiltyard.intake.admit import admit
from tiltyard.rulesets import load_rules

HEADERS = "errno fcntl signal stdio stdlib string time unistd".split()  # noqa: SIM905


def program(arena, files):
    folder = write_files(arena.folder / f"program-{uuid.uuid4().hex[:8]}", files)
    return admit(folder, load_rules("chessathon"), "chess", arena.store)


def c_program(
    arena, each_move="", setup="", top="", greeting='puts("ready"); fflush(stdout);', flush="fflush(stdout);"
):
    """It plays the first legal move."""
    includes = "".join(f"#include <{name}.h>\n" for name in HEADERS)
    source = f"""#define _GNU_SOURCE
{includes}{top}
int main(void) {{
    char line[999], move[999] = "";
    {setup}
    {greeting}
    while (fgets(line, sizeof line, stdin)) {{
        if (!*move && !strncmp(line, "move ", 5)) strcpy(move, line + 5);
        if (!strcmp(line, "go\\n")) {{ {each_move}; fputs(move, stdout); {flush} *move = 0; }}
    }}
    fputs("the end", stderr);
}}"""
    return program(arena, {"main.c": source.encode()})


def check(arena, agent, game="chess", **changes):
    return check_agent(arena.supervisor, agent, load_rules("agl").changed(**{"ply_cap": 6} | changes), game)
