"""The page of a tuning: how each parameter moved, and what the final match showed."""

from tiltyard.reports.graphs import line_graph
from tiltyard.reports.page import page, render
from tiltyard.workbench.tuning.playing import Tuned, Tuning


def finding(tuning: Tuning, tuned: Tuned) -> str:
    games = tuned.wins + tuned.draws + tuned.losses
    if tuning.is_settled:
        return "No gain found: the search ended at the original values."
    if tuned.games < tuning.games:
        return "Not finished: these values have not been tested against the original."
    if tuned.elo is None:
        return "No gain shown: every game against the original was void."
    results = f"+{tuned.wins} ={tuned.draws} -{tuned.losses}"
    score = f"{results} in {games:,} fresh games against the original, Elo {tuned.elo}"
    if tuned.improved:
        return f"The tuned agent is stronger: {score}."
    if tuned.elo.high < 0:
        return f"No gain found, and the tuned values are worse: {score}. Keep the original."
    return f"No gain shown: {score}. That may be luck. Keep the original, or tune with more --games."


def tuning_page(tuning: Tuning, tuned: Tuned) -> str:
    graphs = [
        line_graph(
            f"{each.name}, from {each.low:g} to {each.high:g}",
            history := tuned.history[each.name],
            columns=[(0, "start"), (100, f"game {2 * len(history) - 2:,}")],
            span=(each.low, each.high),
        )
        for each in tuning.ranges
    ]
    title = f"Tuning of {tuning.first.agent.name}"
    values = {"tuning": tuning, "tuned": tuned, "finding": finding(tuning, tuned), "graphs": graphs}
    return page(title, render("tuning.html", title=title, **values))
