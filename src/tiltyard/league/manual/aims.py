"""What a reader of the set-up page is entering: the league, or the competition that they came from."""

from dataclasses import dataclass

from django.conf import settings
from django.http import Http404

from tiltyard.intake.contracts import Contract, all_contracts
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.entering import sparring_kind
from tiltyard.league.entries.models import Competition, Viewer, site_rules
from tiltyard.rulesets import RuleSet
from tiltyard.sandbox.toolchains.described import toolchains

_UPLOADED = tuple(each for each in all_contracts() if each.has_files)


@dataclass(frozen=True)
class Aim:
    rules: RuleSet
    # What `--rules` takes.
    rules_reference: str
    game: str = "chess"
    contracts: tuple[Contract, ...] = _UPLOADED
    competition: Competition | None = None
    # Otherwise it plays the league's agent.
    takes_uploads: bool = False
    languages: tuple[str, ...] = ()

    @property
    def guides(self) -> list[str]:
        return [f"manual/contracts/{each.name}.html" for each in self.contracts]

    @property
    def program_languages(self) -> list[str]:
        return [name for name in toolchains() if name in self.languages or not self.languages]

    @property
    def game_option(self) -> str:
        return catalogue.option_for(catalogue.find_known(self.game))

    @property
    def opponent(self) -> str:
        return f"house:{sparring_kind(self.game)}"

    @property
    def init_options(self) -> str:
        first = min(self.contracts, key=_UPLOADED.index)
        if not first.python:
            return f" --language {next(iter(self.program_languages), 'c')}{self.game_option}"
        return ("" if first is _UPLOADED[0] else f" --contract {first.name}") + self.game_option

    @property
    def play_options(self) -> str:
        return f" --rules {self.rules_reference}{self.game_option}"

    @property
    def submit_options(self) -> str:
        season = f" --competition {self.competition.slug}" if self.competition and self.takes_uploads else ""
        return season + self.game_option


def aim_of(slug: str, address: str, viewer: Viewer) -> Aim:
    if not slug:
        league = site_rules(settings.SITE.league_rules)
        return Aim(league, league.name)
    visible = Competition.objects.visible_to(viewer)
    competition = visible.filter(slug=slug.replace("\0", ""), event__isnull=False).first()
    if competition is None:
        raise Http404
    event, plan = competition.event, competition.event.plan
    contracts = tuple(each for each in plan.entry.terms if each.has_files) or _UPLOADED
    reference = address + event.get_absolute_url()
    return Aim(
        plan.rules, reference, plan.game, contracts, competition, event.is_season, plan.entry.languages
    )
