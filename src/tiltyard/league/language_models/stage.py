"""Runs an evaluation stage for the director, and gives its leaderboard."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from tiltyard.competitions.evaluation import EvaluationStage, Scored, best_of_each_team, qualifiers
from tiltyard.competitions.state import Status as TeamStatus
from tiltyard.league.entries.models import Version
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event, Registration, Stage
from tiltyard.league.language_models import pipeline
from tiltyard.league.language_models.models import Submission
from tiltyard.league.language_models.submitting import ensure_baseline, may_submit_to

TEMPLATE = "language_models/stage.html"
Status = Submission.Status
# A cut cannot be undone, so it waits this long after a ruling.
REVIEW_HOURS = 12
_MOST_SHOWN = 50


@dataclass(frozen=True)
class Row:
    # None for the baseline, and for a team that is disqualified.
    place: int | None
    submission: Submission
    team: Registration | None
    qualifies: bool


def advance(stage: Stage, now: datetime) -> list[Version] | None:
    ensure_baseline(stage, now)
    if stage.ends_at is None or now < stage.ends_at:
        return None
    pipeline.rescore_outdated(stage.event)
    submissions = _counting(stage)
    # Last of all, when an outage has had longest to pass and there are most models to compare with.
    if not submissions.filter(status__in=Submission.UNDER_WAY).exists():
        for held in submissions.filter(status=Status.HELD, had_last_try=False):
            Submission.objects.filter(pk=held.pk).update(had_last_try=True)
            pipeline.resume(held)
            audit.record(stage.event, None, "tried again", str(held), now)
    return (
        None
        if waiting_for(stage, now)
        else [each.item.version for each in _qualified(stage, _ranked(stage, submissions))]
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


def ranks(stage: Stage) -> dict[int, int | None]:
    return {row.team.pk: row.place for row in _leaderboard(stage) if row.team}


def table(stage: Stage) -> tuple[list[str], list[list[Any]]]:
    figures = ["undecided_acpl", "win_rate", "wins", "draws", "losses", "illegal_rate", "retry_rate"]
    headers = ["rank", "name", "submission", "acpl", "acpl_low", "acpl_high", *figures, "engine", "depth"]
    rows = []
    for row in _leaderboard(stage):
        each = row.submission
        interval = [each.summary["acpl"][key] for key in ("mean", "low", "high")]
        head = [row.place, each.version.entry.name, each.version.number, *interval]
        status = row.team.status if row.team else None
        rows.append([*head, *(each.summary[key] for key in figures), each.engine, each.depth, status])
    return [*headers, "status"], rows


def context(stage: Stage, request: HttpRequest) -> dict[str, Any]:
    rows, submissions = _leaderboard(stage), _counting(stage)
    membership = stage.event.membership_of(request.user)
    own = (
        _submitted(stage).filter(version__entry=membership.registration.entry_id)
        if membership
        else submissions.none()
    )
    stopped = [Status.HELD] if stage.finished_at else [Status.HELD, Status.RULED_OUT]
    stuck = submissions.filter(Q(status__in=stopped) | Q(status=Status.REFUSED, is_baseline=True))
    return {
        "round": _rules(stage),
        "may_submit": membership and may_submit_to(stage, membership.user, timezone.now()),
        "rows": rows,
        "engine": rows[0].submission.engine if rows else "",
        "under_way": submissions.filter(status__in=Submission.UNDER_WAY).count(),
        "own": own.defer("version__manifest", "version__log").order_by("-pk")[:_MOST_SHOWN],
        "stuck": [(each, _why_stuck(stage, each)) for each in stuck.order_by("status", "pk")[:_MOST_SHOWN]]
        if stage.event.is_organised_by(request.user)
        else [],
    }


def _why_stuck(stage: Stage, submission: Submission) -> str:
    if submission.status == Status.REFUSED:
        return "The baseline was refused. Name another in the competition's file"
    if submission.status == Status.RULED_OUT:
        return "Ruled out, unless you have it tried again"
    if stage.finished_at or stage.event.plan.leads_on_freely(stage.index):
        return "Held up, and without a score until you have it tried again"
    return "This round cannot end while a submission is held up"


def _rules(stage: Stage) -> EvaluationStage:
    assert isinstance(stage.plan, EvaluationStage)
    return stage.plan


def _submitted(stage: Stage) -> QuerySet[Submission]:
    """The baseline's, and those of the teams that this stage is open to."""
    teams = stage.event.registrations.entrants()
    if not stage.event.plan.is_open_to_all(stage.index):
        teams = teams.filter(pk__in=stage.seeds)
    submissions = stage.event.model_submissions.filter(stage_index=stage.index)
    return submissions.filter(
        Q(is_baseline=True) | Q(version__entry__in=teams.values("entry"))
    ).select_related("version__entry__entrant")


def _counting(stage: Stage) -> QuerySet[Submission]:
    """Those that bear on who goes on."""
    left = stage.event.registrations.exclude(status=TeamStatus.ACTIVE)
    return _submitted(stage).exclude(version__entry__in=left.values("entry"))


def _ranked(stage: Stage, submissions: QuerySet[Submission]) -> list[Scored[Submission]]:
    scored = submissions.filter(status=Status.SCORED, depth=_rules(stage).depth)
    return best_of_each_team(
        Scored(each, each.version.entry_id, each.summary["acpl"]["mean"], each.summary["win_rate"], each.pk)
        for each in scored.defer("version__manifest", "version__log")
    )


def _qualified(stage: Stage, ranked: list[Scored[Submission]]) -> list[Scored[Submission]]:
    baseline = next((each.acpl for each in ranked if each.item.is_baseline), None)
    return qualifiers(_rules(stage), [each for each in ranked if not each.item.is_baseline], baseline)


def _leaderboard(stage: Stage) -> list[Row]:
    """As in any stage, whoever withdrew keeps their place, and the disqualified come last without one."""
    rules, ranked = _rules(stage), _ranked(stage, _submitted(stage))
    teams = {each.entry_id: each for each in stage.event.registrations.entrants()}
    left = {entry for entry, team in teams.items() if not team.is_active}
    barred = {entry for entry, team in teams.items() if team.status == TeamStatus.DISQUALIFIED}
    if stage.finished_at:
        through = {entry for entry, team in teams.items() if team.pk in stage.qualifiers} - left
    else:
        through = {
            each.team for each in _qualified(stage, [each for each in ranked if each.team not in left])
        }
    is_a_cut = (
        rules.qualify != "all" or rules.advance is not None
    ) and stage.event.phase != Event.Phase.CANCELLED
    places = iter(range(1, len(ranked) + 1))
    return [
        Row(
            None if each.item.is_baseline or each.team in barred else next(places),
            each.item,
            teams.get(each.team),
            is_a_cut and each.team in through,
        )
        for each in sorted(ranked, key=lambda each: each.team in barred)
    ]
