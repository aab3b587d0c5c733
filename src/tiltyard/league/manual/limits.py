"""Rule sets as a table for people."""

from collections.abc import Sequence

from tiltyard.rulesets import RuleSet

# Shown elsewhere on the page, or of no use to an entrant.
_LEFT_OUT = {"format", "name", "clock"}
_UNITS = {"s": "s", "mb": "MB", "bytes": "bytes"}
_WORDS = {
    "lose": "the game",
    "resign": "the game",
    "substitute": "a random move",
    "material": "material",
    "draw": "a draw",
    "discard": "nothing",
    "excerpt": "8 KB",
    "keep": "each move's",
}


def limit_rows(rule_sets: Sequence[RuleSet]) -> list[tuple[str, list[str]]]:
    """What each rule means, and its value in each of the rule sets."""
    return [
        (str(field.description), [_show(key, getattr(rules, key)) for rules in rule_sets])
        for key, field in RuleSet.model_fields.items()
        if key not in _LEFT_OUT and (key != "ply_cap_result" or any(rules.ply_cap for rules in rule_sets))
    ]


def _show(key: str, value: object) -> str:
    if value is None:
        return "no limit"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key == "cpu_share":
        return f"{value:.0%}"
    if isinstance(value, int | float):
        return f"{value:,.10g} {_UNITS.get(key.rpartition('_')[2], '')}".strip()
    return _WORDS.get(str(value), str(value))
