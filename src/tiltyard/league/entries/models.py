from functools import cache

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.urls import reverse
from django.utils import timezone

from tiltyard.games import GAMES, Game
from tiltyard.intake.agent import Problem
from tiltyard.intake.contracts import Contract, contract_named
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.catalogue.models import LONGEST_KEY, LONGEST_NAME
from tiltyard.league.entries.titles import title_for
from tiltyard.players.llm import CONTRACT as MODELS
from tiltyard.rulesets import RuleSet, load_rules

LEAGUE_SLUG = "league"
START_RATING = 1200
# For a contract that is not uploaded as a zip: the route of the page that shows a version, by its id.
_SOURCE_PAGES = {MODELS.name: "language_models:submission"}
Viewer = User | AnonymousUser


def game_choices() -> list[tuple[str, str]]:
    """The first migrations name it."""
    return [(game.name, game.title) for game in GAMES.values()]


@cache
def site_rules(name_or_file: str) -> RuleSet:
    """A shipped rule set, or a file named relative to the data folder."""
    beside_data = settings.DATA_DIR / name_or_file
    return load_rules(beside_data if beside_data.is_file() else name_or_file)


class Entrant(models.Model):
    class Kind(models.TextChoices):
        PERSON = "person"
        TEAM = "team"
        HOUSE = "house"
        # An agent that a competition's organisers have uploaded.
        REFERENCE = "reference"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PERSON)
    name = models.CharField(max_length=100)
    # None for a team, the house, and a person who deleted their account.
    user = models.OneToOneField(User, models.SET_NULL, null=True, blank=True, related_name="entrant")
    # Who may act for it and read its source and logs. A person is their own only member.
    members = models.ManyToManyField(User, blank=True, related_name="entrants")
    created_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=models.Q(kind="house"), name="one_house_agent")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_house(self) -> bool:
        return self.kind == self.Kind.HOUSE

    @property
    def is_fixed(self) -> bool:
        """Whether it is there to be played against, and competes for nothing."""
        return self.kind in (self.Kind.HOUSE, self.Kind.REFERENCE)

    @property
    def is_guest(self) -> bool:
        return self.user is not None and self.user.is_guest

    @property
    def badge(self) -> str:
        """Shown in place of a rating."""
        return self.get_kind_display() if self.is_fixed else "Guest" if self.is_guest else ""

    @property
    def is_closed(self) -> bool:
        """Deleted or suspended."""
        return self.deleted_at is not None or (self.user is not None and not self.user.is_active)

    @property
    def is_listable(self) -> bool:
        return not (self.is_fixed or self.is_guest or self.is_closed)

    def is_owned_by(self, viewer: Viewer) -> bool:
        return viewer.is_authenticated and self.members.filter(pk=viewer.pk).exists()


class Competitions(models.Manager["Competition"]):
    def league(self) -> "Competition":
        return self.get_or_create(slug=LEAGUE_SLUG, defaults={"name": "Open league"})[0]

    def hidden_from(self, viewer: Viewer | None) -> list[int]:
        """The ids of the private ones that the viewer may not know of. Every page and list asks here."""
        hidden = self.filter(is_private=True)
        if viewer is not None and viewer.is_authenticated:
            if viewer.is_organiser or not hidden.exists():
                return []
            for way_in in (
                models.Q(organisers=viewer),
                models.Q(event__judges=viewer),
                models.Q(event__invited=viewer),
                models.Q(event__registrations__entrant__members=viewer),
                models.Q(event__registrations__invitations__user=viewer),
                models.Q(event__roster__email__in=viewer.addresses()),
            ):
                hidden = hidden.exclude(pk__in=self.filter(way_in).values("pk"))
        return list(hidden.values_list("pk", flat=True))

    def visible_to(self, viewer: Viewer | None) -> models.QuerySet["Competition"]:
        return self.exclude(pk__in=self.hidden_from(viewer))


class Competition(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=100)
    # A whole rule set. None follows the site's `league_rules`.
    rules = models.JSONField(null=True, blank=True)
    # The file of a plug-in's game that it began with. Until then, and in the league, the newest is played.
    game_key = models.CharField(max_length=LONGEST_KEY, blank=True, default="", db_default="")
    is_private = models.BooleanField(default=False, db_default=False)
    # Besides the site's own. They have no powers outside it.
    organisers = models.ManyToManyField(User, blank=True, related_name="competitions_organised")
    created_at = models.DateTimeField(default=timezone.now)

    objects = Competitions()

    def __str__(self) -> str:
        return self.name

    @property
    def is_league(self) -> bool:
        return self.slug == LEAGUE_SLUG

    def is_organised_by(self, viewer: Viewer) -> bool:
        return viewer.is_authenticated and (
            viewer.is_organiser or self.organisers.filter(pk=viewer.pk).exists()
        )

    def rule_set(self) -> RuleSet:
        return RuleSet.model_validate(self.rules) if self.rules else site_rules(settings.SITE.league_rules)

    def game(self, name: str) -> Game:
        return catalogue.by_key(self.game_key) if self.game_key else catalogue.find_known(name)


class EntryQuerySet(models.QuerySet["Entry"]):
    def in_league(self) -> "EntryQuerySet":
        return self.filter(competition__slug=LEAGUE_SLUG)

    def owned_by(self, user: User) -> "EntryQuerySet":
        return self.filter(entrant__members=user)

    def leaderboard(self, game_type: str) -> "EntryQuerySet":
        league = Competition.objects.league()
        # `listed=True` becomes a bare column, for which SQLite does not use the index.
        listed = self.filter(competition=league, game_type=game_type, listed__in=[True])
        return listed.order_by("-rating", "pk")


class Entry(models.Model):
    """The figures are a summary of its rated games: play.ratings.recompute makes them again."""

    entrant = models.ForeignKey(Entrant, models.CASCADE, related_name="entries")
    competition = models.ForeignKey(Competition, models.PROTECT, related_name="entries")
    game_type = models.CharField("game", max_length=LONGEST_NAME)
    # The newest version that passed its check: the one that plays.
    current = models.ForeignKey("Version", models.SET_NULL, null=True, blank=True, related_name="+")
    last_check_failed = models.BooleanField(default=False)
    # On the leaderboard. Never the house, a guest, a deleted account or an entry that has not yet passed.
    listed = models.BooleanField(default=False)
    rating = models.IntegerField(default=START_RATING)
    peak_rating = models.IntegerField(default=START_RATING)
    wins = models.PositiveIntegerField(default=0)
    draws = models.PositiveIntegerField(default=0)
    losses = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.UniqueConstraint(fields=["entrant", "competition", "game_type"], name="one_entry_per_game")
        ]
        indexes = [
            models.Index(fields=["competition", "game_type", "listed", "-rating", "id"], name="leaderboard")
        ]

    def __str__(self) -> str:
        return f"{self.entrant.name} ({self.get_game_type_display()})"

    @property
    def name(self) -> str:
        return self.entrant.name

    @property
    def game(self) -> Game:
        return GAMES.get(self.game_type) or self.competition.game(self.game_type)

    def get_game_type_display(self) -> str:
        return catalogue.find_known(self.game_type).title

    @property
    def rated_games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def title(self) -> str:
        return title_for(self.rating)

    def is_open_to(self, viewer: Viewer) -> bool:
        """Whether the viewer may read its source and logs."""
        return self.entrant.is_owned_by(viewer) or self.competition.is_organised_by(viewer)

    def rule_set(self) -> RuleSet:
        """What its versions are checked and limited by."""
        return site_rules(settings.SITE.guest_rules) if self.entrant.is_guest else self.competition.rule_set()


class Version(models.Model):
    """One submission. Once it has a verdict, its files and contract never change."""

    class Status(models.TextChoices):
        PENDING = "pending", "Waiting"
        CHECKING = "checking"
        PASSED = "passed"
        FAILED = "failed"
        # The platform could not check it, which is never held against the entrant.
        ERROR = "error", "Not checked"

    class Source(models.TextChoices):
        UPLOAD = "upload"
        HUB = "hub", "Hugging Face"
        HOUSE = "house"

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    source = models.CharField(max_length=10, choices=Source, default=Source.UPLOAD)
    # Where it came from: a file's name, or repos and commits.
    origin = models.JSONField(default=dict, blank=True)
    # Qualifying games are those of the versions that share the current one's lineage.
    lineage = models.PositiveIntegerField()
    contract = models.CharField(max_length=20, blank=True)
    # The intake.agent.Agent, without its bundles.
    manifest = models.JSONField(default=dict, blank=True)
    code_digest = models.CharField(max_length=64, blank=True, db_index=True)
    data_digest = models.CharField(max_length=64, blank=True, db_index=True)
    # The uploaded file's name in storage, until intake has made it a bundle.
    upload = models.CharField(max_length=200, blank=True)
    size_bytes = models.PositiveBigIntegerField(default=0)
    requirements_bytes = models.PositiveBigIntegerField(default=0)

    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    # The steps of the check so far. These and the four below are for the owner and organisers only.
    progress = models.JSONField(default=list, blank=True)
    # Each is {"text", "fix"}.
    problems = models.JSONField(default=list, blank=True)
    warnings = models.JSONField(default=list, blank=True)
    measures = models.JSONField(default=dict, blank=True)
    log = models.TextField(blank=True)

    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(null=True, blank=True)
    # When its files were removed.
    pruned_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"{self.entry} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("entries:version", args=[self.pk])

    @property
    def terms(self) -> Contract:
        """It has none until its upload has been read."""
        return contract_named(self.contract) if self.contract else Contract("", "agents")

    @property
    def language(self) -> str | None:
        """A program's."""
        language: str | None = self.manifest.get("options", {}).get("language")
        return language

    @property
    def is_settled(self) -> bool:
        return self.status not in (self.Status.PENDING, self.Status.CHECKING)

    @property
    def problem_texts(self) -> list[str]:
        return [str(Problem(**problem)) for problem in self.problems]

    @property
    def warning_texts(self) -> list[str]:
        return [str(Problem(**warning)) for warning in self.warnings]

    @property
    def page_elsewhere(self) -> str | None:
        """If another app checks and shows it."""
        route = _SOURCE_PAGES.get(self.contract)
        return reverse(route, args=[self.pk]) if route else None
