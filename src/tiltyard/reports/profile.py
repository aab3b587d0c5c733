"""The page of `--profile`."""

from collections import Counter

from markupsafe import Markup

from tiltyard.reports.flame import flame_graph
from tiltyard.reports.graphs import line_graph
from tiltyard.reports.page import page, render
from tiltyard.workbench.profiling import Profiles, Samples


def profile_page(profiles: Profiles) -> str:
    agents = [
        {
            "profile": samples.summary(),
            "rules": samples.rules,
            "flame": flame_graph(samples.stacks),
            "graphs": [
                _by_move("Mean seconds spent, by move", samples, samples.spent_ms),
                _by_move("Mean seconds left, by move", samples, samples.left_ms),
            ],
        }
        for samples in profiles.by_name.values()
    ]
    return page("Profile", render("profile.html", agents=agents))


def _by_move(title: str, samples: Samples, sums_ms: Counter[int]) -> Markup:
    means = [sums_ms[number] / samples.counts[number] / 1000 for number in sorted(sums_ms)]
    return line_graph(title, means, columns=[(0, "move 1"), (100, f"move {len(means)}")])
