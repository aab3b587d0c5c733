"""Packing at home: the zip is taken in as a site would, before it replaces an earlier one."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.admit import name_of
from tiltyard.intake.agent import Agent
from tiltyard.intake.packing import Packed, missing_things, pack_folder
from tiltyard.intake.resolve import resolve_agents
from tiltyard.intake.source import PROVIDED
from tiltyard.rulesets import RuleSet


def pack_checked(
    folder: Path,
    output: Path,
    game: str,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    rules: str | Path | None = None,
    overrides: Sequence[str] = (),
    data: Path | None = None,
) -> tuple[Packed, Agent, RuleSet]:
    """Every warning is in the first, and none is left for a check of the agent to repeat."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Give the one that holds your agent.")
    if output.suffix.lower() != ".zip" or output.is_dir():
        raise InputError(f"{output}: give the name of a .zip file to write.")
    draft = output.with_name(f".{output.stem}.{os.getpid()}.zip")
    try:
        packed = pack_folder(
            folder,
            draft,
            game,
            include=include,
            exclude=exclude,
            rules=rules,
            overrides=overrides,
            label=str(output),
        )
        [agent], rule_set = resolve_agents([draft], game=game, rules=rules, overrides=overrides, data=data)
        draft.replace(output)
    except (InputError, RefusedError) as error:
        raise type(error)(str(error).replace(str(draft), str(output))) from None
    except OSError as error:
        raise InputError(f"{output}: cannot be written ({error.strerror}). Name another.") from None
    finally:
        draft.unlink(missing_ok=True)
    warnings = [*packed.warnings, *agent.warnings, *missing_things(agent, rule_set)]
    known = tuple(name for name in agent.imports if name in PROVIDED | sys.stdlib_module_names)
    agent = agent.model_copy(update={"name": name_of(output), "warnings": (), "imports": known})
    return replace(packed, warnings=warnings), agent, rule_set
