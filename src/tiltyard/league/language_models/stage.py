"""Runs an evaluation stage for the director, and gives its leaderboard."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from tiltyard.competitions.evaluation import EvaluationStage, Scored, best_of_each_team, qualifiers
from tiltyard.league.entries.models import Version
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.language_models import jobs
from tiltyard.league.language_models.models import Submission
from tiltyard.league.language_models.submitting import ensure_baseline

TEMPLATE = "language_models/stage.html"
Status = Submission.Status
# A cut cannot be undone, so it waits this long after a ruling.
REVIEW_HOURS = 12
_MOST_SHOWN = 50


def advance(stage: Stage, now: datetime) -> list[Version] | None:
    ensure_baseline(stage, now)
    if stage.ends_at is None or now < stage.ends_at:
        return None
    jobs.rescore_outdated(stage.event)
    submissions = _counting(stage)
    # Last of all, when an outage has had longest to pass and there are most models to compare with.
    if not submissions.filter(status__in=Submission.UNDER_WAY).exists():
        for held in submissions.filter(status=Status.HELD, had_last_try=False):
            Submission.objects.filter(pk=held.pk).update(had_last_try=True)
            jobs.resume(held)
            audit.record(stage.event, None, "tried again", str(held), now)
    return (
        None if waiting_for(stage, now) else [each.item.version for each in _qualified(stage, _ranked(stage))]
    )


def waiting_for(stage: Stage, now: datetime) -> str:
    plan, submissions = stage.event.plan, _counting(stage)
    is_open = stage.ends_at is None or now < stage.ends_at
    if is_open or submissions.filter(status__in=Submission.UNDER_WAY).exists():
        return "Submissions are being evaluated."
    if not plan.leads_on_freely(stage.index) and submissions.filter(status=Status.HELD).exists():
        return "A submission is held up. The round ends once an organiser has it scored or sets it aside."
    baseline = submissions.filter(is_baseline=True, status=Status.SCORED)
    if _rules(stage).qualify == "below-baseline" and not baseline.exists():
        return "The baseline has no score. The round ends once an organiser names one that can be scored."
    recent = submissions.filter(status=Status.RULED_OUT, ruled_at__gt=now - timedelta(hours=REVIEW_HOURS))
    if plan.makes_a_cut(stage.index) and recent.exists():
        return f"A submission was ruled out. Organisers have {REVIEW_HOURS} hours from then to review that."
    return ""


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
    stopped = [Status.HELD] if stage.finished_at else [Status.HELD, Status.RULED_OUT]
    stuck = submissions.filter(Q(status__in=stopped) | Q(status=Status.REFUSED, is_baseline=True))
    return {
        "round": rules,
        "rows": rows,
        "is_held_up": not (stage.finished_at or stage.event.plan.leads_on_freely(stage.index)),
        "engine": ranked[0].item.engine if ranked else "",
        "under_way": submissions.filter(status__in=Submission.UNDER_WAY).count(),
        "own": own.defer("version__manifest", "version__log").order_by("-pk")[:_MOST_SHOWN],
        "stuck": list(stuck.order_by("status", "pk")[:_MOST_SHOWN]) if request.user.is_staff else [],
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
