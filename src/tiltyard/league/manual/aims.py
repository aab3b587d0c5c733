"""What a reader of the set-up page is entering: the league, or the competition that they came from."""

from dataclasses import dataclass

from django.conf import settings
from django.http import Http404

from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Competition, site_rules
from tiltyard.rulesets import RuleSet

_PYTHON_CONTRACTS = ("zip", "champion")


@dataclass(frozen=True)
class Aim:
    rules: RuleSet
    # What `--rules` takes.
    rules_reference: str
    game: str = "chess"
    contracts: tuple[str, ...] = _PYTHON_CONTRACTS
    competition: Competition | None = None
    # Otherwise it plays the league's agent.
    takes_uploads: bool = False

    @property
    def game_option(self) -> str:
        return catalogue.option_for(catalogue.find_known(self.game))

    @property
    def init_options(self) -> str:
        return ("" if "zip" in self.contracts else " --contract champion") + self.game_option

    @property
    def play_options(self) -> str:
        return f" --rules {self.rules_reference}{self.game_option}"

    @property
    def submit_options(self) -> str:
        season = f" --competition {self.competition.slug}" if self.competition and self.takes_uploads else ""
        return season + self.game_option


def aim_of(slug: str, address: str) -> Aim:
    if not slug:
        league = site_rules(settings.SITE.league_rules)
        return Aim(league, league.name)
    competition = Competition.objects.filter(slug=slug.replace("\0", ""), event__isnull=False).first()
    if competition is None:
        raise Http404
    event, plan = competition.event, competition.event.plan
    contracts = tuple(each for each in plan.entry.contracts if each in _PYTHON_CONTRACTS)
    reference = address + event.get_absolute_url()
    return Aim(plan.rules, reference, plan.game, contracts or _PYTHON_CONTRACTS, competition, event.is_season)
