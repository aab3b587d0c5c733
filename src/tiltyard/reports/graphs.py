"""SVG graphs. They stretch to any width while their labels keep one size, and take colours from the theme."""

import math
from collections.abc import Sequence
from datetime import datetime

from markupsafe import Markup

from tiltyard.games import Colour

Tick = tuple[float, str]
Point = tuple[float, float]

_MOST_POINTS = 400
# The evaluation graph flattens out beyond this, which keeps small edges visible beside won positions.
_DECISIVE_CENTIPAWNS = 550


def time_graph(times_ms: Sequence[float], movers: Sequence[Colour]) -> Markup:
    """Time per move: seat 0's bars rise from the middle, and seat 1's hang from it."""
    if not times_ms:
        return Markup()
    longest = max(*times_ms, 1)
    width = 100 / len(times_ms)
    bars = dict.fromkeys(Colour, "")
    for index, (ms, colour) in enumerate(zip(times_ms, movers, strict=True)):
        height = max(48 * ms / longest, 0.5) * (-1 if colour is Colour.WHITE else 1)
        bars[colour] += f"M{index * width:.2f} 50v{height:.1f}h{width:.2f}V50z"
    label = _duration(longest)
    return _figure(
        "Time per move",
        [_path(f"fill-{colour}", outline) for colour, outline in bars.items()],
        rows=[(2, label), (50, "0"), (98, label)],
        plies=len(times_ms),
    )


def evaluation_graph(centipawns: Sequence[float]) -> Markup:
    """From White's side: the start position, then one value after each ply. Give a mate as ±10,000."""
    if len(centipawns) < 2:
        return Markup()
    plies = len(centipawns) - 1
    line = _line([(100 * ply / plies, _chances_height(value)) for ply, value in enumerate(centipawns)])
    return _figure(
        "Evaluation",
        [_path("fill-black", "M0 0H100V100H0z"), _path("fill-white", f"{line}V100H0z"), _path("line", line)],
        rows=[(_chances_height(pawns * 100), f"{pawns:+}" if pawns else "0") for pawns in (4, 0, -4)],
        plies=plies,
    )


def rating_graph(history: Sequence[tuple[datetime, float]]) -> Markup:
    """A rating after each game, oldest first. Games are evenly spaced, since agents play in bursts."""
    if len(history) < 2:
        return Markup()
    last = len(history) - 1
    style = "%H:%M" if history[0][0].date() == history[-1][0].date() else "%d %b %Y"
    columns = [
        (100 * index / last, history[index][0].strftime(style)) for index in sorted({0, last // 2, last})
    ]
    return line_graph("Rating", [rating for _, rating in history], columns=columns)


def line_graph(
    title: str, values: Sequence[float], *, columns: Sequence[Tick] = (), span: Sequence[float] = ()
) -> Markup:
    """Evenly spaced values. A column is a label, and its distance from the left as a percentage.

    The scale takes in the values, and also those in `span`.
    """
    if len(values) < 2:
        return Markup()
    ticks = _round_ticks(min(*values, *span), max(*values, *span))

    def height(value: float) -> float:
        return 100 * (ticks[-1] - value) / (ticks[-1] - ticks[0])

    last = len(values) - 1
    shown = [*range(0, last, math.ceil(last / _MOST_POINTS)), last]
    line = _line([(100 * index / last, height(values[index])) for index in shown])
    return _figure(
        title,
        [_path("area", f"{line}V100H0z"), _path("line", line)],
        rows=[(height(tick), f"{tick:g}") for tick in ticks],
        columns=columns,
    )


def _round_ticks(low: float, high: float) -> list[float]:
    if low == high:
        low, high = low - 1, high + 1
    rough = (high - low) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _chances_height(centipawns: float) -> float:
    return 50 - 49 * math.tanh(centipawns / _DECISIVE_CENTIPAWNS)


def _duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:.{int(ms < 9950)}f} s"


def _line(points: Sequence[Point]) -> str:
    return "M" + "L".join(f"{x:.2f} {y:.1f}" for x, y in points)


def _path(kind: str, outline: str) -> Markup:
    return Markup('<path class="{}" d="{}"/>').format(kind, outline)


def _figure(
    title: str, paths: list[Markup], *, rows: Sequence[Tick], columns: Sequence[Tick] = (), plies: int = 0
) -> Markup:
    """A graph that has `plies` follows the viewer around it, and steers it when clicked."""
    row = Markup(
        '<line x2="100%" y1="{0:.1f}%" y2="{0:.1f}%"/>'
        '<text x="-6" y="{0:.1f}%" dy="4" text-anchor="end">{1}</text>'
    )
    column = Markup('<text x="{:.1f}%" y="100%" dy="18" text-anchor="{}">{}</text>')
    anchors: dict[float, str] = {0: "start", 100: "end"}
    labels = [row.format(y, text) for y, text in rows]
    labels += [column.format(x, anchors.get(x, "middle"), text) for x, text in columns]
    return Markup(
        '<figure class="graph"><figcaption>{title}</figcaption>'
        '<svg role="img" aria-label="{title}"{plies}>'
        '<svg viewBox="0 0 100 100" preserveAspectRatio="none">{paths}</svg>{labels}</svg></figure>'
    ).format(
        title=title,
        plies=Markup(' data-plies="{}"').format(plies) if plies else "",
        paths=Markup().join(paths),
        labels=Markup().join(labels),
    )
