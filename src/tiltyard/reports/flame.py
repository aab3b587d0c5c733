"""A flame graph as SVG, drawn from the top down. A box's width is its share of the time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from markupsafe import Markup

from tiltyard.workbench.profiling import is_own

_ROW = 20
# Narrower boxes could not be seen.
_LEAST_SHARE = 0.002
_DEEPEST = 60

_Stack = tuple[str, ...]


def flame_graph(stacks: Mapping[str, float]) -> Markup:
    weights: Counter[_Stack] = Counter()
    for stack, ms in stacks.items():
        labels = tuple(stack.split("\n")[:_DEEPEST])
        weights.update({labels[:depth]: ms for depth in range(len(labels) + 1)})
    callees: dict[_Stack, list[_Stack]] = defaultdict(list)
    for path, ms in weights.most_common():
        if path and ms >= _LEAST_SHARE * weights[()]:
            callees[path[:-1]].append(path)

    def boxes(caller: _Stack, left: float) -> Iterator[Markup]:
        for path in callees.get(caller, ()):
            share = 100 * weights[path] / weights[()]
            yield _box(path, left, share, weights[path])
            yield from boxes(path, left)
            left += share

    if not callees:
        return Markup()
    return Markup('<svg class="flame" role="img" aria-label="Flame graph" height="{}">{}</svg>').format(
        _ROW * (1 + max(map(len, callees))), Markup().join(boxes((), 0))
    )


def _box(path: _Stack, left: float, share: float, ms: float) -> Markup:
    """An inner svg cuts its label off at its edge."""
    return Markup(
        '<svg class="{kind}" x="{left:.2f}%" y="{top}" width="{share:.2f}%" height="{row}">'
        "<title>{label}: {share:.1f}%, {seconds:.2f} s</title>"
        '<rect width="100%" height="100%" rx="3"/><text x="4" y="14">{label}</text></svg>'
    ).format(
        kind="own" if is_own(path[-1]) else "library",
        left=left,
        top=_ROW * (len(path) - 1),
        share=share,
        row=_ROW,
        label=path[-1],
        seconds=ms / 1000,
    )
