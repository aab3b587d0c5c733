"""Walks a champion from its repos to a live move. It writes nothing but its own report."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from django.db import transaction
from django.utils import timezone

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import KB, printable
from tiltyard.intake.agent import Agent
from tiltyard.intake.store import BundleStore
from tiltyard.league.accounts.limits import spend
from tiltyard.league.entries import bundles
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.gladiator.commits import fetch_button, leading_upload
from tiltyard.league.gladiator.jobs import diagnose_entry
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.hub.origins import origin_of
from tiltyard.league.hub.pins import link_of
from tiltyard.league.hub.repos import Repos, open_repos
from tiltyard.league.jobs import pool, stopping
from tiltyard.league.play.ratings import qualifying_games
from tiltyard.players.base import Seat

if TYPE_CHECKING:
    from tiltyard.arena.check import CheckReport

QUALIFYING_GAMES = 30
RUNS_PER_HOUR = 10
LIVE_CHECK = "Live model check"
_ABANDONED_AFTER = timedelta(hours=1)
_BADGES = {
    "pass": ("Pass", "good"),
    "fail": ("Fail", "bad"),
    "note": ("To do", "info"),
    "platform": ("Platform problem", "warn"),
    "skipped": ("Not run", ""),
}


@dataclass(frozen=True)
class Finding:
    step: str
    outcome: Literal["pass", "fail", "note", "platform", "skipped"]
    text: str

    @property
    def label(self) -> str:
        return _BADGES[self.outcome][0]

    @property
    def tone(self) -> str:
        return _BADGES[self.outcome][1]


class _Note(Exception):
    """Nothing is wrong, but there is something still to do."""


class _Skipped(Exception):
    """An earlier step must pass first."""


def request_diagnosis(entry: Entry, now: datetime) -> None:
    spend("Diagnostics runs", entry.entrant_id, RUNS_PER_HOUR, 3600)
    with transaction.atomic():
        Entry.objects.select_for_update().get(pk=entry.pk)
        earlier = Diagnosis.objects.filter(entry=entry)
        if not earlier.filter(finished_at=None, started_at__gt=now - _ABANDONED_AFTER).exists():
            earlier.delete()
            diagnosis = Diagnosis.objects.create(entry=entry, started_at=now)
            diagnose_entry.enqueue(diagnosis.pk, owner=f"entrant:{entry.entrant_id}")


def diagnose(diagnosis: Diagnosis) -> None:
    report = Diagnosis.objects.filter(pk=diagnosis.pk)
    findings = []
    # A store of its own, so that not even the site's copies change.
    with bundles.local_store().scratch() as folder:
        walk = _Walk(diagnosis.entry, link_of(diagnosis.entry), BundleStore(folder))
        for name, step in walk.steps():
            findings.append(asdict(_attempt(name, step)))
            report.update(findings=findings)
    report.update(log=printable(walk.log)[: 16 * KB], finished_at=timezone.now())


def abandon(diagnosis: Diagnosis) -> None:
    finding = Finding("Diagnostics", "platform", "The site could not finish. Try again later.")
    Diagnosis.objects.filter(pk=diagnosis.pk).update(
        findings=[*diagnosis.findings, asdict(finding)], finished_at=timezone.now()
    )


def _attempt(name: str, step: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "pass", step())
    except RefusedError as error:
        return Finding(name, "fail", printable(str(error)))
    except PlatformFault as fault:
        return Finding(name, "platform", f"{fault} This is not your fault. Try again later.")
    except _Note as note:
        return Finding(name, "note", str(note))
    except _Skipped:
        return Finding(name, "skipped", "This needs an earlier step to pass.")


@dataclass
class _Walk:
    entry: Entry
    link: Link | None
    store: BundleStore
    repos: Repos | None = None
    is_owned: bool = False
    agent: Agent | None = None
    log: str = ""

    def steps(self) -> list[tuple[str, Callable[[], str]]]:
        last = [("Cooldown", self.cooldown)] if not self.entry.entrant.is_guest else []
        last += [("Stored model check", self.stored_check), (LIVE_CHECK, self.live_check)]
        if self.link is None and self.entry.current:
            return [("Registration", self.upload), *last]
        return [
            ("Registration", self.registration),
            ("Gating and access", self.access),
            ("Ownership", self.ownership),
            ("Config and listed files", self.files),
            ("Commit", self.commit),
            *last,
        ]

    def upload(self) -> str:
        assert self.entry.current is not None
        self.agent = load_agent(self.entry.current)
        return f"Version {self.entry.current.number} is an upload, so there are no repos to check."

    def registration(self) -> str:
        if self.link is None:
            raise RefusedError("No model repo is registered. Enter one on the Gladiator tab.")
        data = f"the data repo {self.link.data_repo}" if self.link.data_repo else "no data repo"
        return f"The model repo is {self.link.model_repo}, with {data}."

    def access(self) -> str:
        if self.link is None:
            raise _Skipped
        self.repos = open_repos(self.link.owner, self.link.model_repo, self.link.data_repo)
        gated = self.repos.model.commit.gated
        if gated == "auto":
            return "The site can read it, but so can anyone who asks: switch its gate to manual review."
        return "The model repo is gated, and the site is approved." if gated else "The repo is public."

    def ownership(self) -> str:
        if self.repos is None or self.link is None:
            raise _Skipped
        self.repos.prove_ownership()
        self.is_owned = True
        if self.link.verified_at is None:
            choose = f"choose {self.link.check_button} on the Gladiator tab"
            raise RefusedError(f"The proof is in place. When your files and the live check pass, {choose}.")
        return "The repos are yours." if self.repos.data else "The repo is yours."

    def files(self) -> str:
        if self.repos is None or not self.is_owned:
            raise _Skipped
        self.agent = self.repos.admit(self.entry, self.store)
        notes = " ".join(warning.text for warning in self.agent.warnings)
        return f"The entry point is {self.agent.modules[-1]}, and every listed file exists. {notes}".strip()

    def commit(self) -> str:
        if self.repos is None:
            raise _Skipped
        approved, newest = origin_of(self.entry.current), self.repos.origin
        if approved == newest:
            return f"The newest commit, {newest.model_sha[:7]}, is the approved one."
        if self.agent is None:
            raise _Skipped
        which = "data" if newest.has_model_of(approved) and newest.data_repo else "model"
        raise RefusedError(f"The newest commit of your {which} repo is not approved. {self._next_move()}")

    def cooldown(self) -> str:
        played, current = qualifying_games(self.entry), self.entry.current
        if played >= QUALIFYING_GAMES:
            return f"This champion has {played} qualifying games."
        if current is None:
            raise _Skipped
        to_do = f"Play {QUALIFYING_GAMES - played} more rated games in the lobby."
        earlier = self.entry.seats.filter(game__rated=True).exclude(version__lineage=current.lineage)
        if earlier.exists():
            raise RefusedError(f"Repo-change cooldown is active, which affects only tournaments. {to_do}")
        raise _Note(f"Only tournaments ask for {QUALIFYING_GAMES} qualifying games. {to_do}")

    def stored_check(self) -> str:
        checked = self.entry.versions.exclude(checked_at=None).order_by("-number").defer("log")
        is_from_repos = self.link is not None and not leading_upload(self.entry)
        version = next(filter(self.link.made if self.link and is_from_repos else None, checked), None)
        if version is None:
            raise _Skipped
        if version.status == Version.Status.ERROR:
            raise PlatformFault(f"The site could not check version {version.number}.")
        if version.status == Version.Status.PASSED:
            return f"Version {version.number} passed."
        if is_from_repos and self.agent and self._report.passed:
            raise RefusedError(
                f"Version {version.number} failed, but the repo passes now. {self._next_move()}"
            )
        raise RefusedError(f"Version {version.number} failed. {version.problem_texts[0]}")

    def live_check(self) -> str:
        if self.agent is None:
            raise _Skipped
        report = self._report
        self.log = report.log
        if report.problems:
            raise RefusedError(str(report.problems[0]))
        measures = "".join(f" {measure.name}: {measure}." for measure in report.measures)
        return f"It loaded, and every move was legal.{measures}"

    @cached_property
    def _report(self) -> "CheckReport":
        assert self.agent is not None
        return pool().check(Seat(self.agent, self.entry.rule_set()), self.entry.game_type, stop=stopping)

    def _next_move(self) -> str:
        """Names the button that is on the page, and never sends the owner to a check that would fail."""
        assert self.link is not None
        choose = f"{fetch_button(self.link, leading_upload(self.entry))} on the Gladiator tab."
        if self._report.passed:
            return f"Choose {choose}"
        return f"It would fail its check: see {LIVE_CHECK} below. Push a fix, and then choose {choose}"
