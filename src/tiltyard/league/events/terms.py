"""A competition file in sentences, for its overview and its rules."""

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import (
    Gauntlet,
    Knockout,
    Ladder,
    PlayingStage,
    PointsStage,
    RoundRobin,
    Stage,
    Swiss,
    agent_label,
)
from tiltyard.competitions.times import format_duration, format_moment


def schedule(plan: Plan) -> list[tuple[str, str]]:
    """What happens and when, in order."""
    entry = plan.entry
    dates = {
        "Registration opens": entry.opens,
        "Play begins": plan.start,
        "Registration closes": plan.registration_closes,
        "Uploads close": plan.uploads_close,
        "Versions lock": entry.lock,
    }
    known = sorted(((moment, what) for what, moment in dates.items() if moment), key=lambda each: each[0])
    return [(what, format_moment(moment, plan.zone)) for moment, what in known]


def entry_terms(plan: Plan) -> list[str]:
    entry = plan.entry
    terms = [f"{what} on {when}." for what, when in schedule(plan)]
    terms += [f"There are {entry.capacity} places."] if entry.capacity else []
    if entry.mode == "league":
        if entry.qualifying_games:
            terms.append(
                f"Your league agent needs {entry.qualifying_games} finished, rated games outside "
                "tournaments, counted from its last new upload or model commit. This is checked when you "
                "join, and again at the start."
            )
        return [
            *terms,
            "Your agent is pinned when you join. A new upload or model commit while you are still in "
            "disqualifies you. If Hugging Face cannot be reached, the pinned copy plays.",
            "Its games change no Elo rating."
            if plan.is_private
            else "Games change Elo ratings, except for void games, forfeits and armageddon.",
        ]
    return [
        *terms,
        f"A team has up to {entry.team_size} people." if entry.team_size > 1 else "Each person enters alone.",
        f"A team may upload {entry.uploads_per_day} times a day, from midnight to midnight in "
        f"{plan.timezone}. An upload that fails its check counts.",
        _which_version(plan),
        *[f"A team may start {entry.practice_per_day} practice games a day, which count for nothing."]
        * bool(entry.practice_per_day and entry.takes_files),
    ]


def _which_version(plan: Plan) -> str:
    if plan.plays_best_version:
        return "Every submission is evaluated, and a team's best in the last evaluation stage plays on."
    after_lock = " One that has not passed by the lock does not play." if plan.entry.lock else ""
    return f"Each round uses a team's newest version that has passed its check.{after_lock}"


def summary_of(stage: Stage) -> str:
    if isinstance(stage, Swiss):
        return f"Swiss, {stage.rounds} round{'s' * (stage.rounds > 1)}"
    if isinstance(stage, Ladder) and stage.every:
        return f"Ladder, a round every {format_duration(stage.every)}"
    if isinstance(stage, Gauntlet):
        count = len(stage.opponents)
        return f"Gauntlet against {count} opponent{'s' * (count > 1)}"
    return stage.label


def mark_of(stage: Gauntlet) -> str:
    if isinstance(stage.pass_mark, dict):
        marks = [f"{share * 100:g}% against {agent_label(name)}" for name, share in stage.pass_mark.items()]
        return f"To pass, score {' and '.join(marks)}." if marks else ""
    return "" if stage.pass_mark is None else f"To pass, score {stage.pass_mark * 100:g}% of the points."


def _gauntlet_terms(plan: Plan, stage: Gauntlet) -> list[str]:
    terms = [
        f"Each entrant plays {stage.games} game{'s' * (stage.games > 1)} against each of "
        f"{', '.join(map(agent_label, stage.opponents))}. A win is a point, and a draw half of one.",
        mark_of(stage),
        "Everyone meets the same openings and seeds.",
        "The moves are shown only once the stage has ended." * plan.played.facts.secret,
        "Until the lock, each new version gets a trial on seeds of its own. Trials do not count."
        * bool(plan.entry.lock),
    ]
    return list(filter(None, terms))


def stage_terms(plan: Plan, stage: Stage) -> list[str]:
    terms = [
        f"{summary_of(stage)}. It begins no sooner than {format_moment(plan.start_of(stage), plan.zone)}."
    ]
    if end := plan.end_of(stage):
        terms.append(f"It ends by {format_moment(end, plan.zone)}.")
    if isinstance(stage, Gauntlet):
        terms += _gauntlet_terms(plan, stage)
    elif isinstance(stage, PlayingStage) and stage.games_per_pairing == 2:
        terms.append("Each pairing is two games from one opening, with colours swapped.")
    if isinstance(stage, Swiss):
        terms.append(
            "Pairings follow FIDE's Dutch system. A bye scores as a win, and nobody gets two. "
            "If no legal pairing is left, the stage ends there."
        )
    if isinstance(stage, RoundRobin):
        terms.append(f"Everyone meets everyone {'once' if stage.cycles == 1 else f'{stage.cycles} times'}.")
    if isinstance(stage, PointsStage) and stage.tiebreaks:
        terms.append(f"Ties are broken by {', then '.join(each.label for each in stage.tiebreaks)}.")
    if isinstance(stage, Knockout):
        first, second = plan.played.facts.seats
        terms.append(
            f"A level match goes to armageddon: {first} has {stage.armageddon_white_s:g} s and must win. "
            f"The higher seed has {second} and {stage.armageddon_black_s:g} s. After a void game, "
            "a level match goes to the higher seed."
        )
    if isinstance(stage, Ladder):
        anchors = ", ".join(f"{agent_label(kind)} at {rating:g}" for kind, rating in stage.anchors.items())
        terms.append(
            "Neighbours in rating meet. Ratings are a Bradley-Terry fit, with one for each version."
            + (f" The scale is fixed by {anchors}." if anchors else "")
        )
    return terms + ([f"The top {stage.advance} go on."] if stage.advance else [])


def play_terms(plan: Plan) -> list[str]:
    dealt = "The games of a pairing share one random deal, and their moves are shown once all are over."
    return [
        *([dealt] if plan.played.facts.secret else []),
        "Games begin from the usual start position."
        if plan.openings == "none"
        else "Every board of a round begins from the same position, taken from an opening book.",
        "A game in which both agents fail is void, and scores 0–0.",
        f"A game that a platform fault cancels is played again after {format_duration(plan.replay_after)}, "
        f"with the same colours and full clocks. After {plan.attempts} tries it is postponed, and the next "
        "round waits until an organiser replays or scores it.",
        "Whoever withdraws or is disqualified forfeits the games that they have left. Earlier results stand.",
        "Results are provisional until the organisers confirm them.",
    ]
