"""What an operator can set: one TOML file, with the environment on top. docs/site.md lists every key."""

import ipaddress
import os
from collections.abc import Iterator, Mapping
from email.utils import getaddresses
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator

from tiltyard.faults import InputError
from tiltyard.files import KB, read_text
from tiltyard.rulesets.checking import parse_toml, validate
from tiltyard.work.cluster.settings import parse_address

FILE_NAME = "tiltyard.toml"
DEFAULT_DATA_DIR = "tiltyard-data"
_FILE_LIMIT = 64 * KB


def _one_line(text: str) -> str:
    if len(text.splitlines()) > 1:
        raise ValueError("write it on one line, since it goes into the headers of mail")
    return text


def _mailbox(text: str) -> str:
    if text and [bool(address) for _, address in getaddresses([_one_line(text)])] != [True]:
        raise ValueError("write one address, such as league@example.org")
    return text


def _cluster_address(text: str) -> str:
    try:
        return text and "{}:{}".format(*parse_address(text))
    except InputError:
        raise ValueError("write the address of the cluster's head, such as 10.0.0.5:6379") from None


def _provider_address(text: str) -> str:
    parts = urlsplit(text)
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if text and not (is_local or (parts.scheme == "https" and parts.hostname)):
        raise ValueError("write an address that begins with https://, such as https://login.example.org")
    return text.rstrip("/")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        str_strip_whitespace=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )


class Smtp(Section):
    host: str = ""
    port: int = Field(default=587, ge=1, le=65_535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str = ""
    password: SecretStr = SecretStr("")
    sender: Annotated[str, AfterValidator(_mailbox)] = ""

    @field_validator("host")
    @classmethod
    def _check_host(cls, host: str) -> str:
        # An IPv6 address has more than one colon.
        if host.count(":") == 1 or set(host) & set("/@ "):
            raise ValueError("write only the server's name, and put its port in smtp.port")
        return host


class Limits(Section):
    upload_mb: int = Field(default=200, ge=1)
    storage_mb: int = Field(default=2048, ge=1)
    requirements_mb: int = Field(default=2048, ge=1)
    free_disk_mb: int = Field(default=1024, ge=0)
    uploads_per_hour: int = Field(default=20, ge=1)
    writes_per_minute: int = Field(default=120, ge=1)
    people_per_address: int = Field(default=200, ge=1)
    open_challenges: int = Field(default=5, ge=1)
    games_at_once: int = Field(default=2, ge=1)
    queued_games: int = Field(default=50, ge=1)
    warm_sandboxes: int = Field(default=8, ge=0)
    streams: int = Field(default=3000, ge=1)


class HuggingFace(Section):
    # The account that reads entrants' gated repos, and a read token of its.
    account: str = ""
    token: SecretStr = SecretStr("")
    # The OAuth app behind "Continue with Hugging Face".
    client_id: str = ""
    client_secret: SecretStr = SecretStr("")
    endpoint: str = Field(default="https://huggingface.co", pattern=r"^https?://[\w.:-]+$")

    @property
    def reads_gated_repos(self) -> bool:
        return bool(self.account and self.token.get_secret_value())


class Provider(Section):
    """An OAuth app, through which people sign in."""

    client_id: str = ""
    client_secret: SecretStr = SecretStr("")


class OpenIdConnect(Provider):
    issuer: Annotated[str, AfterValidator(_provider_address)] = ""
    # As in "Continue with …".
    name: str = Field(default="single sign-on", min_length=1, max_length=40)
    # For a provider that gives only addresses which it has checked, and does not say so.
    trust_addresses: bool = False


class GitHub(Provider):
    # Of a GitHub Enterprise Server.
    url: Annotated[str, AfterValidator(_provider_address)] = ""


class S3(Section):
    bucket: str = ""
    # Empty for Amazon's own.
    endpoint: str = Field(default="", pattern=r"^(https?://\S+)?$")
    region: str = ""
    prefix: str = ""
    access_key: str = ""
    secret_key: SecretStr = SecretStr("")


class Workers(Section):
    cache_mb: int = Field(default=20_480, ge=1)
    silence_s: float = Field(default=30, ge=2)
    drain_s: float = Field(default=1800, ge=0)
    faults_in_a_row: int = Field(default=3, ge=1)


class Container(Section):
    runtime: str = ""
    image: str = ""

    def export(self) -> None:
        """The sandbox knows nothing of the site, and reads these from the environment."""
        for key, value in self:
            os.environ[f"TILTYARD_CONTAINER_{key.upper()}"] = value


class SiteConfig(Section):
    format: Literal[1] = 1
    site_name: Annotated[str, AfterValidator(_one_line)] = Field(
        default="Tiltyard", min_length=1, max_length=60
    )
    support_email: Annotated[str, AfterValidator(_one_line)] = ""
    lobby_label: str = Field(default="Hatzar Grutaot", min_length=1, max_length=40)
    public_url: str = ""
    trusted_proxies: str = "127.0.0.1,::1"
    registration: Literal["open", "invitation"] = "open"
    # Closes every way in but `oidc` and `github`.
    sign_on_only: bool = False
    league_rules: str = "agl"
    guest_rules: str = "agl-guest"
    # Games to offer by name, such as "openspiel:hex", beside the shipped ones and those in games/.
    more_games: tuple[str, ...] = ()
    house_games: bool = True
    sandbox: Literal["", "bubblewrap", "docker", "podman", "none"] = ""
    # How this worker serves language models: a shipped name, or a file relative to the data folder.
    model_server: str = ""
    # The limits, as `tiltyard doctor` names them, that the operator accepts going without.
    accept_gaps: tuple[str, ...] = ()
    # Empty for SQLite in the data folder.
    database_url: SecretStr = SecretStr("")
    # The address of a Ray cluster's head, which then plays, checks and analyses.
    cluster: Annotated[str, AfterValidator(_cluster_address)] = ""
    # For each web process. A worker has two more for each core.
    database_connections: int = Field(default=16, ge=8)
    # Where bundles are kept, unless `s3.bucket` is set. Empty for storage/ in the data folder.
    storage_dir: str = ""
    log_format: Literal["text", "json"] = "text"
    metrics_token: SecretStr = SecretStr("")
    s3: S3 = S3()
    workers: Workers = Workers()
    container: Container = Container()
    smtp: Smtp = Smtp()
    hub: HuggingFace = HuggingFace()
    oidc: OpenIdConnect = OpenIdConnect()
    github: GitHub = GitHub()
    limits: Limits = Limits()

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, url: str) -> str:
        if not url:
            return url
        parts = urlsplit(url if "://" in url else f"https://{url}")
        host = (parts.hostname or "").encode("idna").decode()
        plain = host.replace("-", "").replace(".", "").isalnum()
        extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if parts.scheme != "https" or extras or not plain:
            raise ValueError(
                "write https:// and a host name with no path, such as https://league.example.org"
            )
        return f"https://{host}" + ("" if parts.port in (None, 443) else f":{parts.port}")

    @field_validator("sandbox", mode="before")
    @classmethod
    def _strip(cls, value: Any) -> Any:
        return value.strip() if isinstance(value, str) else value

    @field_validator("trusted_proxies")
    @classmethod
    def _check_proxies(cls, proxies: str) -> str:
        """uvicorn would match no proxy to anything else, and every page would redirect to itself."""
        for proxy in filter(None, map(str.strip, proxies.split(","))) if proxies != "*" else ():
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise ValueError("write addresses or networks, such as 127.0.0.1,10.0.0.0/8") from None
        return proxies

    @field_validator("more_games", mode="before")
    @classmethod
    def _split_at_spaces(cls, value: Any) -> Any:
        """A game's options have commas in them."""
        return value.split() if isinstance(value, str) else value

    @field_validator("accept_gaps", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def data_dir(environment: Mapping[str, str] = os.environ) -> Path:
    return Path(environment.get("TILTYARD_DATA") or DEFAULT_DATA_DIR).expanduser().resolve()


def config_path(environment: Mapping[str, str] = os.environ) -> Path:
    return Path(environment.get("TILTYARD_CONFIG") or data_dir(environment) / FILE_NAME)


def load_config(environment: Mapping[str, str] = os.environ) -> SiteConfig:
    """`smtp.host` in the file is TILTYARD_SMTP_HOST in the environment."""
    path = config_path(environment)
    values: dict[str, Any] = {}
    if path.exists() or environment.get("TILTYARD_CONFIG"):
        values = parse_toml(read_text(path, _FILE_LIMIT), str(path))
    # The file is checked alone first, so that an error names the right place.
    validate(SiteConfig, values, str(path))
    config = validate(
        SiteConfig, _overlay(SiteConfig, values, environment, "TILTYARD"), "TILTYARD_* variables"
    )
    _check_sign_on(config)
    return config


def _check_sign_on(config: SiteConfig) -> None:
    """Only once the file and the environment are joined, since a secret is often in the second."""
    for name, keys in (
        ("oidc", ("issuer", "client_id", "client_secret")),
        ("github", ("client_id", "client_secret")),
    ):
        missing = [f"{name}.{key}" for key in keys if not getattr(getattr(config, name), key)]
        if 0 < len(missing) < len(keys):
            raise InputError(f"Signing in through {name} also needs {' and '.join(missing)}. Set that too.")
    if config.sign_on_only and not (config.oidc.client_id or config.github.client_id):
        raise InputError("With sign_on_only, nobody could sign in. Set up oidc or github, or turn it off.")


def _overlay(
    model: type[BaseModel], values: dict[str, Any], environment: Mapping[str, str], prefix: str
) -> dict[str, Any]:
    merged = dict(values)
    for key, field in model.model_fields.items():
        name = f"{prefix}_{key.upper()}"
        if isinstance(field.default, BaseModel):
            merged[key] = _overlay(type(field.default), values.get(key, {}), environment, name)
        elif name in environment:
            merged[key] = environment[name]
    return merged


def variable_names(model: type[BaseModel] = SiteConfig, prefix: str = "TILTYARD") -> Iterator[str]:
    for key, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from variable_names(type(field.default), f"{prefix}_{key.upper()}")
        else:
            yield f"{prefix}_{key.upper()}"
