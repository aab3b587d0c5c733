"""tiltyard submit"""

import tempfile
import time
import uuid
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from tiltyard.cli.options import GameName
from tiltyard.cli.site_client import NoAnswer, SiteClient
from tiltyard.cli.terminal import err, notify, say
from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.files import MB, format_size
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Problem
from tiltyard.intake.packing import pack_folder
from tiltyard.intake.store import default_store
from tiltyard.rulesets import RuleSet
from tiltyard.rulesets.checking import validate

_POLL_S = 0.5
_UPLOAD_TRIES, _RETRY_S = 3, 2
# Long enough for the site to restart, after which it carries on with the check.
_OUTAGE_S = 60


def command(
    agent: Annotated[Path, typer.Argument(help="A zip, or a folder to pack.")],
    site: Annotated[
        str, typer.Option(envvar="TILTYARD_SITE", metavar="URL", help="The site's address.")
    ] = "http://127.0.0.1:8000",
    token: Annotated[
        str, typer.Option(envvar="TILTYARD_TOKEN", show_default=False, help="A personal API token.")
    ] = "",
    game: GameName = "chess",
    competition: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Submit to this competition, not to the league.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Follow the check to its verdict.")] = True,
) -> None:
    """Upload an agent to a site, and follow its check."""
    # The site knows its own games, and calls a file's by the file's name.
    game = game.strip() if ":" in game else game.strip().lower()
    game = Path(game).stem if game.lower().endswith(".py") else game
    own = f"/competitions/{quote(competition, safe='')}" if competition else f"/agents/{quote(game, safe='')}"
    route = f"{own}/upload"
    with SiteClient(site, token) as client, tempfile.TemporaryDirectory() as scratch:
        if not (agent.is_file() or agent.is_dir()):
            raise InputError(f"{agent}: there is no such zip or folder.")
        # Asked first, so that a bad token does not cost a whole upload.
        me = client.call("GET", "/me")
        stated = client.call("GET", own)["rule_set"] if competition else client.call("GET", "/rules")
        # A later release's keys say nothing about files.
        known = {key: value for key, value in stated.items() if key in RuleSet.model_fields}
        rules = validate(RuleSet, known, client.address)
        # A site of release 0.1.0 does not say.
        upload_mb = me.get("upload_mb")
        packed = agent if agent.is_file() else _pack(agent, game, Path(scratch), rules, upload_mb)
        size = format_size(packed.stat().st_size)
        if upload_mb and packed.stat().st_size > upload_mb * MB:
            raise RefusedError(
                f"{agent}: the zip has {size}, and the site takes {upload_mb} MB. Leave files out."
            )
        # Refused here, it costs neither the upload nor one of the day's tries.
        admit(packed, rules, game, default_store(), label=str(agent), at_home=True)
        say(f"Uploading {packed.name} ({size}) to {client.address} as {me['username']}.")
        version = _upload(client, route, packed)
        say(f"It is version {version['number']}: {client.address}/agents/versions/{version['id']}/")
        if version.get("uploads_per_day"):
            say("{uploads_left} of {uploads_per_day} uploads left today ({timezone}).".format_map(version))
        if wait:
            _report(_follow(client, version["id"]))


def _pack(agent: Path, game: str, scratch: Path, rules: RuleSet, upload_mb: int | None) -> Path:
    packed = scratch / f"{agent.resolve().name or 'agent'}.zip"
    contents = pack_folder(agent, packed, game, rules=rules)
    # A site may take a smaller zip than its rules let an agent unpack to.
    if upload_mb and packed.stat().st_size > upload_mb * MB:
        contents = pack_folder(
            agent, packed, game, rules=rules.changed(bundle_mb=min(upload_mb, rules.bundle_mb))
        )
    for warning in contents.warnings:
        notify(f"Warning: {warning}")
    return packed


def _upload(client: SiteClient, route: str, packed: Path) -> dict[str, Any]:
    """If the answer is lost, the key makes it safe to send the zip again."""
    headers, tries_left = {"Idempotency-Key": str(uuid.uuid4())}, _UPLOAD_TRIES
    while True:
        try:
            with packed.open("rb") as file, err.status("Uploading"):
                files = {"file": (packed.name, file, "application/zip")}
                return client.call("POST", route, files=files, headers=headers)
        except OSError as error:
            raise InputError(f"{packed}: cannot be read ({error.strerror}).") from None
        except NoAnswer:
            if not (tries_left := tries_left - 1):
                raise
            notify("The site did not answer. Sending it again, which cannot make a second version.")
            time.sleep(_RETRY_S)


def _follow(client: SiteClient, version_id: int) -> dict[str, Any]:
    shown, last_answer_at = 0, time.monotonic()
    with err.status("Checking. Ctrl-C stops watching, and the check goes on."):
        while True:
            try:
                version = client.call("GET", f"/versions/{version_id}")
            except PlatformFault:
                if time.monotonic() - last_answer_at > _OUTAGE_S:
                    raise
            else:
                for step in version["progress"][shown:]:
                    say(f"  {step}", style="dim")
                shown, last_answer_at = len(version["progress"]), time.monotonic()
                if version["status"] not in ("pending", "checking"):
                    return version
            time.sleep(_POLL_S)


def _report(version: dict[str, Any]) -> None:
    for warning in version["warnings"]:
        notify(f"Warning: {Problem(**warning)}")
    problems = "\n".join(str(Problem(**problem)) for problem in version["problems"])
    if version["status"] == "error":
        raise PlatformFault(problems or "The site could not check it. That does not count against you.")
    if version["status"] == "failed":
        if version["log"]:
            say(f"Its log:\n{version['log'].rstrip()}")
        raise RefusedError(f"Version {version['number']} failed its check.\n{problems}")
    say(f"Version {version['number']} passed its check.", style="green")
