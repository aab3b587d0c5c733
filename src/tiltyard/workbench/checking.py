"""A check at home, which also says where the published competitions would be stricter."""

from collections.abc import Callable, Iterator

from tiltyard.arena.check import CheckReport
from tiltyard.files import MB, format_size
from tiltyard.intake.agent import Agent, Problem
from tiltyard.intake.store import files_in
from tiltyard.players.base import Seat
from tiltyard.rulesets import RuleSet, load_rules, shipped_names
from tiltyard.work.pool import Pool

# The rule sets that their organisers later amended.
_AMENDED = {"chessathon": "chessathon-final"}


def check_at_home(
    pool: Pool, seat: Seat, game: str, on_progress: Callable[[str], None] | None = None
) -> CheckReport:
    report = pool.check(seat, game, on_progress)
    report.warnings += published_warnings(seat.agent, seat.rules)
    return report


def published_warnings(agent: Agent, rules: RuleSet) -> Iterator[Problem]:
    if not agent.terms.is_published and rules.name in shipped_names():
        text = f"The published competition would refuse it: {rules.name} took no {agent.terms.plural}."
        yield Problem(text=text, fix="Enter it where a competition's `contracts` allow that.")
    if rules.name not in _AMENDED or agent.code is None:
        return
    later = load_rules(_AMENDED[rules.name])
    size = sum(path.stat().st_size for path in files_in(agent.code.path).values())
    causes = []
    if size > later.bundle_mb * MB:
        causes.append(f"it has {format_size(size)}, and the limit is {later.bundle_mb} MB")
    if agent.requirements and not later.requirements:
        causes.append("requirements.txt is not allowed")
    if causes:
        text = f"The amended rules, {later.name}, would refuse it: {'; and '.join(causes)}."
        yield Problem(text=text, fix=f"If those are the ones that count, check with --rules {later.name}.")
