"""Runs an evaluation stage for the director, and gives its leaderboard."""

from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from tiltyard.competitions.evaluation import EvaluationStage, Scored, best_of_each_team, qualifiers
from tiltyard.league.entries.models import Version
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.language_models import jobs
from tiltyard.league.language_models.models import Submission
from tiltyard.league.language_models.submitting import ensure_baseline

TEMPLATE = "language_models/stage.html"
Status = Submission.Status
_MOST_SHOWN = 50


def advance(stage: Stage, now: datetime) -> list[Version] | None:
    baseline = ensure_baseline(stage, now)
    if stage.ends_at is None or now < stage.ends_at:
        return None
    jobs.rescore_outdated(stage.event)
    if _counting(stage).filter(status__in=(*Submission.UNDER_WAY, Status.HELD)).exists():
        return None
    if _rules(stage).qualify == "below-baseline" and not (baseline and baseline.status == Status.SCORED):
        return None
    return [each.item.version for each in _qualified(stage, _ranked(stage))]


def submitted_to(event: Event) -> set[int]:
    return set(event.model_submissions.values_list("stage_index", flat=True).distinct())


def table(stage: Stage) -> tuple[list[str], list[list[Any]]]:
    figures = ["undecided_acpl", "win_rate", "wins", "draws", "losses", "illegal_rate", "retry_rate"]
    headers = ["rank", "name", "submission", "acpl", "acpl_low", "acpl_high", *figures, "engine", "depth"]
    rows = []
    for place, each in _with_places(_ranked(stage)):
        interval = [each.summary["acpl"][key] for key in ("mean", "low", "high")]
        head = [place, each.version.entry.name, each.version.number, *interval]
        rows.append([*head, *(each.summary[key] for key in figures), each.engine, each.depth])
    return headers, rows


def context(stage: Stage, request: HttpRequest) -> dict[str, Any]:
    rules, ranked, submissions = _rules(stage), _ranked(stage), _counting(stage)
    teams = {each.entry_id: each for each in stage.event.registrations.active()}
    if stage.finished_at:
        through = {entry for entry, team in teams.items() if team.pk in stage.qualifiers}
    else:
        through = {each.team for each in _qualified(stage, ranked)}
    is_a_cut = rules.qualify != "all" or rules.advance is not None
    rows = [
        {
            "place": place,
            "submission": each,
            "team": teams.get(each.version.entry_id),
            "qualifies": is_a_cut and each.version.entry_id in through,
        }
        for place, each in _with_places(ranked)
    ]
    membership = stage.event.membership_of(request.user)
    own = (
        submissions.filter(version__entry=membership.registration.entry_id)
        if membership
        else submissions.none()
    )
    stuck = submissions.filter(Q(status=Status.HELD) | Q(status=Status.REFUSED, is_baseline=True))
    return {
        "round": rules,
        "rows": rows,
        "engine": ranked[0].item.engine if ranked else "",
        "under_way": submissions.filter(status__in=Submission.UNDER_WAY).count(),
        "own": own.defer("version__manifest", "version__log").order_by("-pk")[:_MOST_SHOWN],
        "stuck": list(stuck.order_by("pk")[:_MOST_SHOWN]) if request.user.is_staff else [],
    }


def _rules(stage: Stage) -> EvaluationStage:
    assert isinstance(stage.plan, EvaluationStage)
    return stage.plan


def _counting(stage: Stage) -> QuerySet[Submission]:
    """The baseline's, and those of teams that are still taking part."""
    teams = stage.event.registrations.active()
    if not stage.event.plan.is_open_to_all(stage.index):
        teams = teams.filter(pk__in=stage.seeds)
    active = teams.values("entry")
    submissions = stage.event.model_submissions.filter(stage_index=stage.index)
    return submissions.filter(Q(is_baseline=True) | Q(version__entry__in=active)).select_related(
        "version__entry__entrant"
    )


def _ranked(stage: Stage) -> list[Scored[Submission]]:
    scored = _counting(stage).filter(status=Status.SCORED, depth=_rules(stage).depth)
    return best_of_each_team(
        Scored(each, each.version.entry_id, each.summary["acpl"]["mean"], each.summary["win_rate"], each.pk)
        for each in scored.defer("version__manifest", "version__log")
    )


def _qualified(stage: Stage, ranked: list[Scored[Submission]]) -> list[Scored[Submission]]:
    baseline = next((each.acpl for each in ranked if each.item.is_baseline), None)
    return qualifiers(_rules(stage), [each for each in ranked if not each.item.is_baseline], baseline)


def _with_places(ranked: list[Scored[Submission]]) -> list[tuple[int | None, Submission]]:
    """The baseline stands among the teams, and takes no place."""
    places = iter(range(1, len(ranked) + 1))
    return [(None if each.item.is_baseline else next(places), each.item) for each in ranked]
