"""Works out what `tiltyard evaluate` was asked to evaluate."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tiltyard.arena.serving import ServerSettings, load_server
from tiltyard.faults import InputError
from tiltyard.intake.agent import Agent
from tiltyard.intake.hub.names import is_hub_reference, parse_repo
from tiltyard.intake.llm import agents as llm
from tiltyard.intake.llm.model import Model, local_model, looks_like_model
from tiltyard.intake.llm.template import DEFAULT_TEMPLATE, check_template, read_template
from tiltyard.intake.resolve import resolve_agents
from tiltyard.rulesets import RuleSet
from tiltyard.rulesets.checking import validate


@dataclass(frozen=True, kw_only=True)
class EntrantRequest:
    reference: str | None
    endpoint: str | None
    model: str | None
    key_variable: str | None
    template: Path | None
    server: str | None
    sampling: dict[str, float]

    @property
    def has_model_options(self) -> bool:
        return any((self.endpoint, self.model, self.key_variable, self.template, self.server, self.sampling))


@dataclass(frozen=True)
class Entrant:
    agent: Agent
    # Both are set when the model has yet to be served.
    model: Model | None = None
    server: ServerSettings | None = None


def find_entrant(request: EntrantRequest, rules: RuleSet, own_files: Collection[Path]) -> Entrant:
    reference, endpoint, template = request.reference or "", request.endpoint, request.template
    if llm.is_template(reference):
        if template:
            raise InputError("There are two templates. Leave out --template.")
        reference, template = "", Path(reference)
    elif reference.startswith(("http://", "https://")) and not (endpoint or is_hub_reference(reference)):
        reference, endpoint = "", reference
    if reference and not (is_hub_reference(reference) or looks_like_model(Path(reference))):
        agents, _ = resolve_agents([reference], rules=rules, exclude=own_files)
        if request.has_model_options:
            raise InputError(f"{reference} is not a language model, so it takes none of the model's options.")
        return Entrant(agents[0])

    path = template or DEFAULT_TEMPLATE
    settings = llm.ModelSettings(
        template=read_template(path), sampling=validate(llm.Sampling, request.sampling, "Sampling")
    )
    # Before a download that may take an hour.
    check_template(settings.template, path.name)
    suffix = f" ({template.stem})" if template else ""
    if reference:
        if endpoint or request.model:
            raise InputError(f"{reference} is served for you. Leave it out, or --endpoint and --model.")
        model, server = _find_model(reference, request.server)
        return Entrant(llm.model_agent(model.name + suffix, settings), model, server)
    if not (endpoint or request.model) or request.server:
        raise InputError(
            "Name the model: --endpoint URL --model NAME for a server that is running, "
            "or its folder or hf:owner/repo (with --template FILE) to have it served."
        )
    given = [[value] if value else None for value in (endpoint, request.model, request.key_variable)]
    [connection] = llm.connections(*given)
    return Entrant(llm.with_connection(llm.model_agent(connection.model + suffix, settings), connection))


def _find_model(reference: str, server_name: str | None) -> tuple[Model, ServerSettings]:
    if not is_hub_reference(reference):
        return local_model(Path(reference)), load_server(server_name)
    from tiltyard.cli.downloads import show_download
    from tiltyard.intake.hub.client import Hub
    from tiltyard.intake.llm.fetching import fetch_model

    repo, server, hub = parse_repo(reference), load_server(server_name), Hub(None)
    return fetch_model(hub, hub.commit(repo), show_download), server
