"""On a worker that has an accelerator: serving models, for an evaluation or for a game between two."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from django.conf import settings
from django.utils import timezone

from tiltyard.analysis.assessment import entrant_colour, positions_of
from tiltyard.analysis.evaluation import position_key
from tiltyard.arena.model_trial import try_model, try_template
from tiltyard.arena.serving import ServerSettings, load_server, serving
from tiltyard.arena.serving.process import ServerFailed
from tiltyard.competitions.openings import shipped_book
from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.games import Colour
from tiltyard.intake.agent import Agent
from tiltyard.intake.llm.agents import Connection, with_connection
from tiltyard.intake.llm.model import Model
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check, report_progress
from tiltyard.league.jobs import stopping, supervisor
from tiltyard.league.language_models import inquest, rulings
from tiltyard.league.language_models.findings import ModelsAtFault
from tiltyard.league.language_models.models import Submission
from tiltyard.league.play.models import Game
from tiltyard.players.base import Seat
from tiltyard.players.llm.unanswered import Question, read_unanswered
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec
from tiltyard.work.local import LocalPool
from tiltyard.workbench.evaluation import plan_baseline, play_baseline
from tiltyard.workbench.match.playing import prepare


def play_submission(submission: Submission) -> None:
    """Finishes the check, and plays the games that are not yet stored. Raises RefusedError if it fails."""
    version, rules = submission.version, submission.event.plan.rules
    agent, server = load_agent(version), _server_settings()
    if not version.is_settled:
        report_progress(version, "Rendering the template")
        try_template(supervisor(), Seat(agent, rules))
        report_progress(version, "Fetching and loading the model")
    with _served([submission], server) as [connection]:
        agent = with_connection(agent, connection)
        if not version.is_settled:
            report_progress(version, "Asking for a few moves")
            trial = try_model(supervisor(), Seat(agent, rules))
            warnings = [*agent.warnings, *trial.warnings]
            record_check(
                version, Version.Status.PASSED, warnings=warnings, measures=version.measures, log=trial.log
            )
        Submission.objects.filter(pk=submission.pk, status=Submission.Status.CHECKING).update(
            status=Submission.Status.PLAYING
        )
        _play_games(submission, agent, server.concurrency)


@contextmanager
def served_game(game: Game, spec: GameSpec, submissions: dict[Colour, Submission]) -> Iterator[GameSpec]:
    try:
        with _served(list(submissions.values()), _server_settings()) as connections:
            seats = spec.seats
            for colour, connection in zip(submissions, connections, strict=True):
                seats[colour] = replace(seats[colour], agent=with_connection(seats[colour].agent, connection))
            yield replace(spec, white=seats[Colour.WHITE], black=seats[Colour.BLACK])
            # The referee has then cancelled the game.
            if unanswered := [question for each in connections for question in read_unanswered(each)]:
                raise PlatformFault(unanswered[0].fault)
    except ModelsAtFault as fault:
        rulings.forfeit_game(game, submissions, fault, timezone.now())
        raise


def _play_games(submission: Submission, agent: Agent, concurrency: int) -> None:
    stage, plan = submission.plan, submission.event.plan
    openings = (
        ()
        if plan.openings == "none"
        else shipped_book(plan.game)
        if plan.openings == "balanced"
        else plan.openings
    )
    baseline = plan_baseline(
        agent, plan.rules, games=stage.games, opponents=stage.opponents, openings=openings
    )
    pool = LocalPool(supervisor())
    concurrency = min(concurrency, prepare(pool, baseline))
    played = set(submission.games.values_list("number", flat=True))
    # An event of its own, because leaving the games early sets it.
    games = play_baseline(pool, baseline, concurrency=concurrency, stop=threading.Event(), played=played)
    still_wanted = Submission.objects.filter(pk=submission.pk, status=Submission.Status.PLAYING)
    with closing(games):
        for record in games:
            store_game(submission, record)
            if stopping.is_set() or not still_wanted.exists():
                break
    if still_wanted.exists() and submission.games.count() < stage.games:
        raise PlatformFault("The worker stopped before every game was played.")


def store_game(submission: Submission, record: GameRecord) -> None:
    colour = entrant_colour(record)
    fields = {
        "record": record.model_dump_json(),
        "positions": "\n".join(map(position_key, positions_of(record))),
        "title": f"{colour.label} against {record.name_of(colour.other)}",
        "points": record.result.points(colour),
        "reason": record.reason,
    }
    submission.games.get_or_create(number=record.number, defaults=fields)


@contextmanager
def _served(submissions: Sequence[Submission], server: ServerSettings) -> Iterator[list[Connection]]:
    """If the models cannot be served, the fault that comes out says whose that is, or why nobody can tell."""
    models = _fetched(submissions)
    unanswered: dict[Submission, list[Question]] = {each: [] for each in submissions}
    try:
        with serving(supervisor(), models, server, stop=stopping) as connections:
            try:
                yield connections
            finally:
                unanswered = dict(zip(submissions, map(read_unanswered, connections), strict=True))
    except PlatformFault as fault:
        if stopping.is_set() or not (isinstance(fault, ServerFailed) or any(unanswered.values())):
            raise
        raise inquest.explain_failure(fault, unanswered, server) from None


def _fetched(submissions: Sequence[Submission]) -> list[Model]:
    models, refusals = [], {}
    for each in submissions:
        try:
            models.append(inquest.model_of(each))
        except RefusedError as refusal:
            if not each.version.is_settled:
                raise
            refusals[each] = refusal
    if refusals:
        raise inquest.explain_absence(refusals)
    return models


def _server_settings() -> ServerSettings:
    try:
        return load_server(settings.SITE.model_server, settings.DATA_DIR)
    except InputError as error:
        raise PlatformFault(f"This worker cannot serve models. Set model_server. {error}") from None
