"""How far a champion's set-up has come, for the Gladiator tab."""

from dataclasses import dataclass

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import forfeit_warning, why_not_play
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.gladiator.commits import fetch_button, leading_upload
from tiltyard.league.gladiator.diagnostics import LIVE_CHECK, QUALIFYING_GAMES
from tiltyard.league.hub import pins
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.hub.origins import Origin, origin_of
from tiltyard.league.play.ratings import qualifying_games


@dataclass(frozen=True)
class Step:
    # Names the step's template.
    key: str
    title: str
    is_done: bool


@dataclass(frozen=True)
class Checklist:
    steps: list[Step]
    link: Link | None
    # The newest version from the repos, whatever its verdict.
    version: Version | None
    approved: Origin | None
    # Set if an upload plays instead, or is about to.
    upload: Version | None
    tournament_bar: str | None
    games: int
    # Set if a version plays that is from repos which have since been swapped for others.
    former: Version | None
    forfeit_warning: str | None
    games_needed: int = QUALIFYING_GAMES

    @property
    def next_step(self) -> Step:
        """When all is done, the last: there is always another game."""
        return next((step for step in self.steps if not step.is_done), self.steps[-1])

    @property
    def open_steps(self) -> set[str]:
        return {self.next_step.key} | (set() if self.link else {"champion", "register"})

    @property
    def cost_of_disconnecting(self) -> str:
        if self.upload and not self.approved:
            return "Your upload keeps playing."
        return "The champion stops playing, and its qualifying games start again from 0."

    @property
    def fetch_button(self) -> str:
        return fetch_button(self.link, self.upload) if self.link else ""

    @property
    def has_button_on_card(self) -> bool:
        """Otherwise the step that is open has it."""
        return self.next_step.key not in ("repos", "prove") or bool(self.link and self.link.verified_at)

    @property
    def activity(self) -> str:
        """What is being done, while `is_working`."""
        link = self.link
        assert link is not None
        if link.owner.is_guest:
            return pins.PREPARING
        if not link.is_busy:
            return "Running the model check..."
        if link.unsaved:
            return f"Waiting for Hugging Face, to save {link.unsaved['model_repo']}..."
        return (
            "Fetching your champion..."
            if link.verified_at and not self.upload
            else "Looking at your repos..."
        )

    @property
    def is_working(self) -> bool:
        return bool(self.link and self.link.is_busy) or bool(self.version and not self.version.is_settled)


def checklist(user: User, entry: Entry | None) -> Checklist:
    link = pins.link_of(entry) if entry else None
    kept = entry.versions.filter(pruned_at=None).order_by("-number")[:20] if entry and link else []
    version = next(filter(link.made, kept), None) if link else None
    approved = origin_of(entry.current) if entry else None
    bar = pins.tournament_bar(entry) if entry and not user.is_guest else None
    games = qualifying_games(entry) if entry and approved else 0
    upload = leading_upload(entry) if entry else None
    playing = entry.current if entry and approved and not why_not_play(entry) else None
    former = playing if link and playing and not link.made(playing) else None

    stage = link.problem_stage if link else ""
    is_linked = link is not None and stage != Link.Stage.REPOS
    is_broken = stage == Link.Stage.FILES or bool(version and version.status == Version.Status.FAILED)
    is_approved = bool(link and link.verified_at and not link.is_busy and entry and version and not bar)
    is_approved = is_approved and entry is not None and entry.current == version
    if user.is_guest:
        steps = [
            Step("account", "Continue with Hugging Face", True),
            Step("register", "Connect your public repo", is_linked),
            Step("prepare", "Pass the model check", is_approved and not is_broken),
            Step("play", "Play practice games", False),
        ]
    else:
        steps = [
            Step("account", "Create your account", True),
            Step("repos", "Create your Hugging Face repos", is_linked),
            Step("champion", "Write your champion", link is not None and not is_broken),
            Step("register", "Register your repos", link is not None),
        ]
        if upload:
            steps += [
                Step("prove", "Prove that they are yours", bool(link and link.is_verified)),
                Step("replace", "Play from the repo instead, if you wish", False),
            ]
        else:
            steps += [
                Step("prove", "Prove that they are yours", is_approved),
                Step("diagnose", "Run Diagnostics", is_approved and _has_passed_diagnostics(version)),
                Step("play", "Play rated games, and enter tournaments", games >= QUALIFYING_GAMES),
            ]
    return Checklist(
        steps, link, version, approved, upload, bar, games, former, forfeit_warning(entry) if entry else None
    )


def _has_passed_diagnostics(version: Version | None) -> bool:
    if version is None:
        return False
    diagnosis = Diagnosis.objects.filter(entry=version.entry_id, started_at__gte=version.created_at).first()
    findings = diagnosis.findings if diagnosis else []
    return any((finding["step"], finding["outcome"]) == (LIVE_CHECK, "pass") for finding in findings)
