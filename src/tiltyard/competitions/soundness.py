"""What would keep a well-formed competition file from running.

Not part of the model, so that a competition that is already stored opens whatever is found here.
"""

from collections.abc import Iterator

from tiltyard.competitions.evaluation import EvaluationStage
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import HOUSE_KINDS, Ladder
from tiltyard.intake.resolve import house_kinds
from tiltyard.players.llm import CONTRACT as MODELS
from tiltyard.rulesets.checking import suggest
from tiltyard.sandbox.toolchains.described import PYTHON, toolchains

_OPENINGS_NAMED = 3


def obstacles(plan: Plan) -> list[str]:
    """Each is a sentence that names the key and the fix."""
    return [
        *_for_models(plan),
        *_for_languages(plan),
        *_in_the_calendar(plan),
        *_in_the_openings(plan),
        *_among_the_anchors(plan),
    ]


def _for_models(plan: Plan) -> Iterator[str]:
    contracts = set(plan.entry.contracts)
    has_evaluation = any(isinstance(stage, EvaluationStage) for stage in plan.stages)
    if not (has_evaluation or MODELS.name in contracts):
        return
    remove = 'Remove "llm" from entry.contracts, and every evaluation stage'
    if plan.game != "chess":
        yield f'game = "{plan.game}": language models play only chess. {remove}, or set game = "chess".'
    if plan.entry.mode == "league":
        yield f'entry.mode = "league": the league has no language models. {remove}, or set mode = "season".'
    elif MODELS.name not in contracts:
        yield 'entry.contracts: an evaluation takes only models. Set contracts = ["llm"] under [entry].'
    elif isinstance(plan.stages[0], EvaluationStage):
        if contracts != {MODELS.name}:
            yield 'entry.contracts: only models can go on from an evaluation. Set contracts = ["llm"].'
    elif contracts == {MODELS.name} or not has_evaluation:
        yield (
            'entry.contracts has "llm", and models are submitted only during an evaluation. '
            'Begin with a stage of format = "evaluation".'
        )


def _for_languages(plan: Plan) -> Iterator[str]:
    entry = plan.entry
    if set(entry.languages) - {PYTHON} and not any(
        each.has_files and not each.python for each in entry.terms
    ):
        yield 'entry.languages: these are the languages of programs. Add "program" to entry.contracts.'
    for language in sorted(set(entry.languages) - {PYTHON, *toolchains()}):
        yield f"entry.languages: there is no toolchain for {language!r}.{suggest(language, toolchains())}"


def _in_the_calendar(plan: Plan) -> Iterator[str]:
    begins = plan.start
    for number, stage in enumerate(plan.stages, 1):
        begins, end = max(begins, plan.start_of(stage)), plan.end_of(stage)
        if end and end <= begins:
            yield f"stage {number}: it would be over before the stage ahead of it is. Give it a later end."
        elif isinstance(stage, EvaluationStage) and plan.uploads_close and plan.uploads_close <= begins:
            yield (
                f"stage {number}: uploads close before it opens, so nothing could be submitted to it. "
                "Move entry.uploads_close, and any entry.lock, to its end."
            )
        if isinstance(stage, EvaluationStage) and not end:
            yield f"stage {number}: it would never end, so there would be no results. Set end."
        # A ladder may run out of rounds sooner.
        if end and not (isinstance(stage, Ladder) and stage.rounds):
            begins = max(begins, end)


def _among_the_anchors(plan: Plan) -> Iterator[str]:
    able = house_kinds(plan.played)
    for number, stage in enumerate(plan.stages, 1):
        for kind in stage.fixed_agents:
            if kind in HOUSE_KINDS and kind not in able:
                yield (
                    f"stage {number}: house:{kind} cannot play {plan.played.title}. "
                    f"Choose its {'anchors' if isinstance(stage, Ladder) else 'opponents'} "
                    f"from {', '.join(able)}."
                )


def _in_the_openings(plan: Plan) -> Iterator[str]:
    game, book = plan.played, () if isinstance(plan.openings, str) else plan.openings
    over = [(fen, ending) for fen in book if (ending := game.start(fen).ending(plan.rules.draws))]
    for fen, ending in over[:_OPENINGS_NAMED]:
        yield f'openings: the game is already over in "{fen}". {ending.reason} Remove it.'
