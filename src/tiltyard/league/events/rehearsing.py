"""Rehearsing a competition on a worker. Only the report is stored, so nothing shows in any rating or list."""

import secrets
import time
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from tiltyard.competitions import rehearsal
from tiltyard.competitions.export import standings_table
from tiltyard.competitions.standings import standings
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import printable
from tiltyard.intake.resolve import house_agent
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.events import jobs, organising, readiness, references
from tiltyard.league.events.models import Event, Rehearsal
from tiltyard.league.jobs import Priority, pool, stopping
from tiltyard.players.base import Seat
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec

PER_HOUR = 10
# After this, it begins no more games.
PLAYS_FOR = timedelta(minutes=10)


def why_not(event: Event) -> str | None:
    if event.plan.plays_best_version:
        return (
            "No house agent can stand in for a language model. Its baseline is this competition's rehearsal."
        )
    return None if event.is_live else "This competition is over."


def request(event: Event, actor: User, now: datetime) -> Rehearsal:
    """While one is under way, that is the answer."""
    with organising.acting(event, actor) as held:
        if reason := why_not(held):
            raise RefusedError(reason)
        if running := Rehearsal.objects.filter(event=held, finished_at=None).first():
            return running
        spend("rehearsals", held.pk, PER_HOUR, 3600)
        Rehearsal.objects.filter(event=held).delete()
        made = Rehearsal.objects.create(event=held, file_digest=held.file_digest, requested_at=now)
        rules = held.plan.rules
        jobs.rehearse.enqueue(
            made.pk,
            priority=Priority.BULK,
            owner=f"user:{actor.pk}",
            cores=1 + rules.ponder,
            memory_mb=2 * rules.memory_mb,
            speeds=(rules.min_speed, rules.max_speed),
        )
    return made


def run(row: Rehearsal) -> None:
    event, now = row.event, timezone.now()
    plan, rows = event.plan, Rehearsal.objects.filter(pk=row.pk)
    agents = {name: load_agent(version) for name, version in references.ready(event).items()}
    agents |= {kind: house_agent(kind) for kind in references.house_opponents(plan)}
    runner, ends_s = pool(), time.monotonic() + PLAYS_FOR.total_seconds()

    def play(white: str, black: str, opening: str | None) -> GameRecord | None:
        if time.monotonic() > ends_s:
            return None
        first, second = (Seat(agents.get(name, agents["random"]), plan.rules) for name in (white, black))
        spec = GameSpec(plan.played.key, first, second, plan.rules, opening, secrets.randbits(31))
        record = runner.play(spec, stop=stopping)
        if stopping.is_set():
            raise PlatformFault("The worker stopped during the rehearsal.")
        row.games += 1
        rows.update(games=row.games)
        return record

    row.games, entrants = 0, organising.expected_entrants(event)
    found = rehearsal.rehearse(plan, list(agents), entrants, play, now)
    problems = [task.text for task in readiness.tasks_of(event)]
    problems += organising.forecast_for(plan, now, entrants).warnings + found.problems
    stood_in = [f"house:random played in place of {name}." for name in references.missing(event)]
    rows.update(
        finished_at=timezone.now(),
        file_digest=event.file_digest,
        problems=list(map(printable, problems)),
        notes=found.notes + stood_in,
        stages=[_table(found, index) for index in range(len(found.state.stages))],
    )


def give_up(rehearsal_id: int, error: Exception) -> None:
    problem = printable(f"The rehearsal could not be played, so neither could the competition: {error}")[
        :1000
    ]
    Rehearsal.objects.filter(pk=rehearsal_id).update(finished_at=timezone.now(), problems=[problem])


def _table(found: rehearsal.Findings, index: int) -> dict[str, Any]:
    stage = found.plan.stages[index]
    headers, rows = standings_table(stage, standings(found.plan, found.state, index))
    shown = [at for at, header in enumerate(headers) if header not in ("Games", "Status")]
    cells = [[f"{row[at]:g}" if isinstance(row[at], float) else row[at] for at in shown] for row in rows]
    return {"title": stage.title, "headers": [headers[at] for at in shown], "rows": cells}
