"""Finding or making entrants and entries, and asking whether one may play."""

from django.db import transaction

from tiltyard.faults import RefusedError
from tiltyard.intake.agent import Agent
from tiltyard.intake.resolve import house_agent, house_kinds, require_plays
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries import hooks
from tiltyard.league.entries.models import Competition, Entrant, Entry, Version
from tiltyard.players.house import CONTRACT as HOUSE
from tiltyard.rulesets import RuleSet


@transaction.atomic
def entrant_of(user: User) -> Entrant:
    entrant, is_new = Entrant.objects.get_or_create(
        user=user, defaults={"name": user.agent_name or user.username}
    )
    if is_new:
        entrant.members.add(user)
    return entrant


def league_entry(user: User, game_type: str) -> Entry:
    """The user's one league entry for this game, made if need be."""
    league = Competition.objects.league()
    name = catalogue.find_offered(game_type).name
    return Entry.objects.get_or_create(entrant=entrant_of(user), competition=league, game_type=name)[0]


def find_league_entry(user: User, game_type: str) -> Entry | None:
    entries = Entry.objects.in_league().select_related("entrant__user", "competition", "current")
    return entries.filter(entrant__user=user, game_type=game_type).first()


@transaction.atomic
def house_version(kind: str | Agent, game_type: str, competition: Competition | None = None) -> Version:
    """A version for "random", "greedy" or "shiri", or for any agent of ours that has no files."""
    agent = house_agent(kind) if isinstance(kind, str) else kind
    entrant = Entrant.objects.get_or_create(kind=Entrant.Kind.HOUSE, name=agent.name)[0]
    competition = competition or Competition.objects.league()
    if agent.terms is HOUSE:
        require_plays(agent, competition.game(game_type))
    entry = Entry.objects.get_or_create(entrant=entrant, competition=competition, game_type=game_type)[0]
    if entry.current is None:
        fields = {"source": Version.Source.HOUSE, "status": Version.Status.PASSED, "lineage": 1}
        entry.current = entry.versions.get_or_create(number=1, defaults=fields | describe(agent))[0]
        entry.save(update_fields=["current"])
    return entry.current


def sparring_kind(game_type: str) -> str:
    """The house agent that the Lobby offers."""
    return "greedy" if "greedy" in house_kinds(catalogue.find_known(game_type)) else "random"


def describe(agent: Agent) -> dict[str, object]:
    """The fields of a Version that say what it is."""
    return {
        "contract": agent.contract,
        "manifest": agent.model_dump(mode="json", exclude={"name", "code", "data"}),
        "code_digest": agent.code.digest if agent.code else "",
        "data_digest": agent.data.digest if agent.data else "",
    }


def why_not_play(entry: Entry) -> str | None:
    """A sentence for the owner, or None if the entry may start a game."""
    if entry.entrant.is_closed:
        return "This agent's account is closed."
    if entry.game.is_plugin and entry.competition.is_league and entry.game_type not in catalogue.offered():
        return f"The league no longer offers {entry.game.title}."
    if reason := next(filter(None, hooks.why_not_play(entry)), None):
        return reason
    if entry.current_id is not None:
        return None
    game = entry.get_game_type_display()
    newest = entry.versions.order_by("number").last()
    if newest and not newest.is_settled:
        return f"Your {game} agent is still being checked. It can play as soon as it passes."
    if newest and newest.status == Version.Status.FAILED:
        return f"Your {game} agent failed its check. Read the report, fix it, and submit it again."
    return _no_agent(entry.game_type)


def playable_version(user: User, game_type: str) -> Version:
    """The version that plays for the user in the league. Raises RefusedError, saying why there is none."""
    entry = find_league_entry(user, catalogue.find_known(game_type).name)
    reason = why_not_play(entry) if entry else None
    if entry is None or entry.current is None or reason:
        raise RefusedError(reason or _no_agent(game_type))
    return entry.current


def seat_rules(entry: Entry, game_rules: RuleSet) -> RuleSet:
    """The game's rules, as they apply to this entry's seat in the league."""
    if entry.entrant.is_guest:
        limits = {"move_limit_s", "init_limit_s", "memory_mb", "tmp_mb", "processes", "cpu_share"}
        game_rules = game_rules.changed(**entry.rule_set().model_dump(include=limits))
    return game_rules.changed(failed_move="lose") if _forfeits(entry, game_rules) else game_rules


def forfeit_warning(entry: Entry) -> str | None:
    """For the owner, wherever a failed check is shown or a game is arranged."""
    if not (entry.current and entry.competition.is_league and _forfeits(entry, entry.competition.rule_set())):
        return None
    return (
        f"Your newest {entry.get_game_type_display()} version failed its check. "
        f"Version {entry.current.number} plays meanwhile, but until a new version passes, "
        "its first failed move forfeits the game."
    )


def _forfeits(entry: Entry, game_rules: RuleSet) -> bool:
    return entry.last_check_failed and game_rules.failed_move == "substitute"


def _no_agent(game_type: str) -> str:
    return f"You have no {catalogue.find_known(game_type).title} agent yet. Add one first."
