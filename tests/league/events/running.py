"""An event on the site, with a clock that the test moves and results that it scripts."""

import textwrap
from datetime import timedelta

from django.utils import timezone

from tests.league.factories import ZIP_AGENT, finish, make_game, make_user, make_version, zip_upload
from tiltyard.intake.agent import Agent
from tiltyard.league.entries.bundles import local_store
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import add_version, record_check
from tiltyard.league.events import director, organising, references, registration, submissions
from tiltyard.league.events.models import Event
from tiltyard.league.events.snapshots import snapshot
from tiltyard.league.jobs.models import Job

SWISS = '\n[[stages]]\nformat = "swiss"\nrounds = 3\n'
KNOCKOUT = '\n[[stages]]\nformat = "knockout"\n'
LEAGUE = '[entry]\nmode = "league"\n'


class Run:
    def __init__(self, organiser, text, slug="cup", **options):
        self.organiser, self.now = organiser, timezone.now()
        self.start = self.now + timedelta(hours=1)
        self.text = f'name = "The Cup"\nstart = {self.start.isoformat()}\n{textwrap.dedent(text)}'
        self.pk = organising.create_event(organiser, slug, self.text, self.now, **options).pk
        self.users = []

    @property
    def event(self):
        return Event.objects.get(pk=self.pk)

    def join(self, user=None, **options):
        user = user or make_user()
        joined = registration.join(
            self.event, user, self.now, rules_version=self.event.rules_version, **options
        )
        self.users.append(user)
        return joined

    def enter(self, count):
        """Entrants who can play, top seed first."""
        if not self.event.is_season:
            return [self.join(make_version().entry.entrant.user) for _ in range(count)]
        teams = [self.join() for _ in range(count)]
        for team in teams:
            self.add_version(team)
        return teams

    def add_version(self, team, files=None, **manifest):
        code = local_store().add(files or {"agent.py": f"SECRET = {team.pk}".encode()})
        agent = Agent(name="agent", contract="zip", code=code, modules=("agent.py",), **manifest)
        version = add_version(team.entry, agent, source="upload", origin={}, check=False, now=self.now)
        record_check(version, Version.Status.PASSED, now=self.now)
        return version

    def add_reference(self, name):
        """With real files, as if it had passed its check."""
        uploaded = references.upload(self.event, self.organiser, name, zip_upload(), self.now)
        record_check(uploaded, Version.Status.ERROR, now=self.now)
        Job.objects.filter(name="entries.validate").delete()
        return self.add_version(uploaded, {"agent.py": textwrap.dedent(ZIP_AGENT).encode()})

    def upload(self, user, status=Version.Status.PASSED):
        version = submissions.upload(self.event, user, zip_upload(), self.now)
        if status:
            record_check(version, status, now=self.now)
        return version

    def advance(self, **later):
        """Returns the fixtures that are being played."""
        self.now += timedelta(**later)
        director.advance(self.pk, self.now)
        return list(self.event.fixtures.filter(progress="playing").order_by("pk"))

    def begin(self):
        self.now = max(self.now, self.start)
        return self.advance()

    def finish(self, fixture, result="1-0", termination="checkmate"):
        fixture.refresh_from_db()
        finish(fixture.game, result, termination, moves=() if fixture.opening else None, now=self.now)

    def fault(self, fixture):
        self.finish(fixture, "*", "cancelled")

    def play_out(self):
        """Whoever joined first wins every game."""
        while playing := self.begin():
            for fixture in playing:
                self.finish(fixture, "1-0" if fixture.white_id < fixture.black_id else "0-1")

    def amend(self, old, new, note=""):
        self.text = self.text.replace(old, new)
        organising.amend(self.event, self.organiser, self.text, note, self.now)

    def table(self, stage=0):
        return [(line.competitor.id, line.rank, line.points) for line in snapshot(self.event).lines(stage)]

    def log(self):
        return list(self.event.audit.order_by("pk").values_list("action", flat=True))


def play_lobby_games(version, count, opponent=None, result="0-1", termination="checkmate", **options):
    opponent = opponent or make_version(game_type=version.entry.game_type)
    for _ in range(count):
        finish(make_game(version, opponent, **options), result, termination)
