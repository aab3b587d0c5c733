"""A language model as an agent: a template, sampling settings, and the server that answers."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from tiltyard.faults import InputError
from tiltyard.intake.agent import Agent

MOST_TOKENS = 16_384
_SUFFIXES = (".jinja", ".jinja2", ".j2")
# OPENAI_API_KEY is often set for other programs, so unless it is named it goes to these hosts only.
_OPENAI_KEY_HOSTS = ("api.openai.com", "localhost", "127.0.0.1", "::1")


class Sampling(BaseModel):
    """A setting that is None is left to the server."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False)

    max_tokens: int = Field(default=500, ge=1, le=MOST_TOKENS)
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)


class Connection(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    # The base URL, which `/chat/completions` follows.
    endpoint: str
    model: str
    # The name of the variable. The key itself is read at each request and stored nowhere.
    key_variable: str | None = None
    # Set for a server with no network: the Unix socket that leads to it.
    socket: str | None = None
    # Set for a server that we started: its leased cores, and a folder for the requests that it fails on.
    # They are otherwise left out, because a run resumes only if the hash of its agents' options is the same.
    cores: tuple[int, ...] = Field(default=(), exclude_if=lambda cores: not cores)
    unanswered: str | None = Field(default=None, exclude_if=lambda folder: not folder)


class ModelSettings(BaseModel):
    """The `options` of an agent whose contract is "llm"."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    template: str
    sampling: Sampling = Sampling()
    # None until the model is served.
    connection: Connection | None = None


def is_template(reference: str | Path) -> bool:
    return str(reference).lower().endswith(_SUFFIXES)


def llm_agent(path: Path, connection: Connection | None) -> Agent:
    from tiltyard.intake.llm.template import read_template

    settings = ModelSettings(template=read_template(path), connection=connection)
    return model_agent(f"{connection.model} ({path.stem})" if connection else path.stem, settings, path.name)


def model_agent(name: str, settings: ModelSettings, source: str = "The template") -> Agent:
    # Every match imports this module, and few of them need Jinja.
    from tiltyard.intake.llm.template import check_template

    warnings = tuple(check_template(settings.template, source))
    return Agent(name=name[:100], contract="llm", options=settings.model_dump(), warnings=warnings)


def with_connection(agent: Agent, connection: Connection) -> Agent:
    return agent.model_copy(
        update={"options": agent.options | {"connection": connection.model_dump(mode="json")}}
    )


def connections(
    endpoints: Sequence[str] | None, models: Sequence[str] | None, key_variables: Sequence[str] | None = None
) -> list[Connection]:
    """Reads the command line's options. One that is given once holds for every side."""
    if not (endpoints or models):
        return []
    if not (endpoints and models):
        raise InputError("Give both --endpoint URL and --model NAME.")
    keys = list(key_variables or []) or [""]
    sides = max(len(endpoints), len(models), len(keys))
    if any(len(values) not in (1, sides) for values in (endpoints, models, keys)):
        raise InputError("Give each of --endpoint, --model and --api-key-env once, or once for each side.")
    return [
        Connection(
            endpoint=(endpoint := check_endpoint(endpoints[side % len(endpoints)])),
            model=models[side % len(models)].strip(),
            key_variable=check_key_variable(
                keys[side % len(keys)] if key_variables else default_key_variable(endpoint)
            ),
        )
        for side in range(sides)
    ]


def share_connections(given: Sequence[Connection], templates: int) -> list[Connection]:
    if templates and not given:
        raise InputError("A template needs a model to answer it. Add --endpoint URL and --model NAME.")
    if given and not templates:
        raise InputError("--endpoint and --model go with a .jinja template, and no agent here is one.")
    if len(given) not in (1, templates):
        raise InputError(f"There are {len(given)} endpoints or models for {templates} template(s).")
    return [given[side % len(given)] for side in range(templates)]


def default_key_variable(endpoint: str) -> str:
    names = ["TILTYARD_API_KEY"] + ["OPENAI_API_KEY"] * (urlsplit(endpoint).hostname in _OPENAI_KEY_HOSTS)
    return next((name for name in names if os.environ.get(name)), "")


def check_key_variable(name: str) -> str | None:
    """Its errors quote nothing, in case what was given is the key."""
    if not name:
        return None
    if not os.environ.get(name):
        raise InputError("--api-key-env takes the name of an environment variable that is set, not a key.")
    if not re.fullmatch(r"[!-~]+", os.environ[name].strip()):
        raise InputError(f"The key in {name} has a space or a character that is not ASCII. Copy it again.")
    return name


def check_endpoint(url: str) -> str:
    """Takes a server's address, its base URL or its completions URL, and gives the base URL."""
    try:
        parts = urlsplit(url.strip())
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.strip().isprintable() or " " in url.strip():
        raise InputError("--endpoint must be a URL such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError("--endpoint cannot hold a password or a query. Put the key in TILTYARD_API_KEY.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"
