"""Taking a team's model, or the organiser's baseline, into a round."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from django.conf import settings
from django.db import transaction

from tiltyard.competitions.evaluation import EvaluationStage
from tiltyard.competitions.times import format_moment
from tiltyard.faults import InputError, RefusedError
from tiltyard.files import decode_text
from tiltyard.intake.agent import Agent
from tiltyard.intake.hub.names import RepoRef, parse_repo
from tiltyard.intake.llm.agents import ModelSettings, Sampling, model_agent
from tiltyard.intake.llm.template import read_template
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.entries.versions import add_version
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.submissions import require_may_submit
from tiltyard.league.language_models import pipeline
from tiltyard.league.language_models.models import Submission
from tiltyard.players.llm import CONTRACT as MODELS
from tiltyard.rulesets.checking import validate

BASELINE_NAME = "Baseline"
# What is held up does not count against the daily cap, so it needs a limit of its own.
_MOST_HELD = 10


def open_round(event: Event, now: datetime) -> int:
    """The index of the evaluation stage whose dates include `now`."""
    plan = event.plan
    for index, stage in enumerate(plan.stages):
        if not isinstance(stage, EvaluationStage) or ((end := plan.end_of(stage)) and now >= end):
            continue
        if now < plan.start_of(stage):
            raise RefusedError(f"{stage.title} opens on {format_moment(plan.start_of(stage), plan.zone)}.")
        return index
    raise RefusedError("No round of this competition is open for language models.")


def require_open(event: Event, user: User, now: datetime) -> tuple[Entry, int]:
    if MODELS.name not in event.plan.entry.contracts:
        raise RefusedError("This competition does not take language models.")
    team = require_may_submit(event, user, now)
    entry = team.entry
    if Submission.objects.filter(version__entry=entry, status=Submission.Status.HELD).count() >= _MOST_HELD:
        raise RefusedError(f"{_MOST_HELD} of your submissions are held up. Ask an organiser to look at them.")
    index = open_round(event, now)
    begun = event.stages.filter(index=index).first()
    if begun and team.pk not in begun.seeds and not event.plan.is_open_to_all(index):
        raise RefusedError(f"{begun} is only for teams that went on from the stage before.")
    return entry, index


def may_submit_to(stage: Stage, user: User, now: datetime) -> bool:
    try:
        return require_open(stage.event, user, now)[1] == stage.index
    except RefusedError:
        return False


def submit(
    event: Event,
    user: User,
    now: datetime,
    *,
    repo: str,
    template: str,
    revision: str = "",
    sampling: Mapping[str, object] | None = None,
) -> Submission:
    """Raises InputError or RefusedError, and then nothing is used of the day's allowance."""
    entry, index = require_open(event, user, now)
    reference = parse_repo(repo, endpoint=settings.SITE.hub.endpoint)
    if revision.strip():
        reference = replace(reference, revision=parse_repo(f"{reference.id}@{revision}").revision)
    given = {key: value for key, value in (sampling or {}).items() if value is not None}
    return _add(event, index, entry, reference, _agent(template, given), user, now)


def ensure_baseline(stage: Stage, now: datetime) -> None:
    """Submits the baseline that the file now names. Those that it named before are set aside."""
    rules = stage.plan
    assert isinstance(rules, EvaluationStage)
    earlier = stage.event.model_submissions.filter(stage_index=stage.index, is_baseline=True)
    earlier = earlier.exclude(status=Submission.Status.SET_ASIDE).select_related("version")
    wanted = None
    if rules.baseline:
        reference, agent = parse_repo(rules.baseline), _agent(rules.baseline_template or read_template(), {})
        same_repo = earlier.filter(repo__iexact=reference.id, revision=reference.revision or "")
        wanted = next((each for each in same_repo if each.version.manifest["options"] == agent.options), None)
        if wanted is None:
            house = Entrant.objects.get_or_create(kind=Entrant.Kind.HOUSE, name=BASELINE_NAME)[0]
            entry = house.entries.get_or_create(competition=stage.event.competition, game_type="chess")[0]
            wanted = _add(stage.event, stage.index, entry, reference, agent, None, now)
    superseded = earlier.exclude(pk=wanted.pk) if wanted else earlier
    superseded.update(status=Submission.Status.SET_ASIDE, note="Another baseline was named.")


def _agent(template: str, sampling: Mapping[str, object]) -> Agent:
    if "\0" in template:
        raise InputError("The template holds a null character. Save it as plain text.")
    # A browser sends CRLF for every line break.
    text = decode_text(template.encode(errors="replace"))
    return model_agent("", ModelSettings(template=text, sampling=validate(Sampling, sampling, "Sampling")))


@transaction.atomic
def _add(
    event: Event, index: int, entry: Entry, reference: RepoRef, agent: Agent, user: User | None, now: datetime
) -> Submission:
    # The entry before the event, as when a check ends: the other order can deadlock.
    Entry.objects.select_for_update(no_key=True).get(pk=entry.pk)
    # The director ends a round under this lock, so a submission is either seen by it or refused.
    if Event.objects.locked(event.pk).has_ended_stage(index):
        raise RefusedError("This round has just ended.")
    origin = {"repo": reference.id}
    version = add_version(
        entry, agent, source=Version.Source.HUB, origin=origin, by=user, check=False, now=now
    )
    submission = Submission.objects.create(
        version=version,
        event=event,
        stage_index=index,
        is_baseline=user is None,
        repo=reference.id,
        revision=reference.revision or "",
    )
    pipeline.go_on(submission)
    return submission
