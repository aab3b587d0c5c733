"""Made-up submissions that grow from the starter, and disguised copies of them."""

import re

from tiltyard.games import get_game
from tiltyard.intake.contracts import contract_named

STARTER = {
    name: raw.decode()
    for name, raw in contract_named("zip").part("starter").files(get_game("chess"), "python").items()
}
# What everyone in a class writes in much the same words.
_IDIOMS = (
    "for {a} in list({b}.legal_moves):\n        {b}.push({a})\n"
    "        {c} = -{f}({b}, {c} - 1)\n        {b}.pop()",
    "if {a}.is_checkmate() or {a}.is_stalemate():\n        return -{b}",
    "{a} = sorted({b}, key=lambda {c}: {f}({c}), reverse=True)",
    "if {a} > {b}:\n        {b}, {c} = {a}, {c}",
)
_FORMS = (
    "{a} = {e}",
    "{a} += {e}",
    "if {e} < {b}:\n        return {a}",
    "while {a} > {e}:\n        {b} -= 1",
    "{a}.append({e})",
    "for {a} in range({e}):\n        {b}[{a}] = {c}",
)


def _expression(random, names, depth=0):
    if depth > 1 or random.random() < 0.3:
        return random.choice([*names, str(random.choice((0, 1, 2, 8, 100)))])
    form = random.choice(("{} + {}", "{} * {}", "({} - {})", "max({}, {})", "abs({}) // {}"))
    return form.format(_expression(random, names, depth + 1), _expression(random, names, depth + 1))


def _function(random, number):
    names = [f"v_{random.randrange(1000)}" for _ in range(4)]
    lines = [f"def v_f{number}({', '.join(names[: random.randint(1, 3)])}):"]
    for _ in range(random.randint(4, 10)):
        a, b, c = random.sample(names, 3)
        form = random.choice(_IDIOMS if random.random() < 0.3 else _FORMS)
        lines.append("    " + form.format(a=a, b=b, c=c, f="v_f0", e=_expression(random, names)))
    return "\n".join(lines)


def grown(random, functions):
    """The starter, with so many functions of its author's."""
    own = "\n\n\n".join(_function(random, number) for number in range(functions))
    return STARTER | {"position.py": f"{STARTER['position.py']}\n\n\n{own}\n"}


def disguised(random, files):
    """Its variables are renamed, its functions moved, some to another file, and its comments changed."""
    names = {}
    text = re.sub(
        r"\b(v_\w+|board)\b", lambda found: names.setdefault(found[0], f"n{len(names)}"), files["position.py"]
    )
    text = re.sub(r"(?m)\s*#.*$", "", text)
    text = re.sub(r"(?m):$", lambda _: f":  # note {random.randrange(99)}", text)
    head, *parts = text.split("\n\n\n")
    random.shuffle(parts)
    return files | {"position.py": "\n\n".join([head, *parts[::2]]), "more.py": "\n\n".join(parts[1::2])}
