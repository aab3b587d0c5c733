"""`tiltyard serve`: the site, its database and a worker, from one command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.site_options import TakeStorage
from tiltyard.cli.terminal import notify, say


def command(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8000,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where all is kept. The default is ./tiltyard-data.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings. The default is tiltyard.toml in DIR.")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The https:// address that a proxy serves it at.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    worker: Annotated[bool, typer.Option(help="Play games and check uploads on this machine.")] = True,
    organiser_link: Annotated[
        bool, typer.Option("--organiser-link", help="Print a link that makes one more organiser.")
    ] = False,
    take_storage: TakeStorage = False,
) -> None:
    """Run the league site."""
    from tiltyard.league.bootstrap import set_up
    from tiltyard.league.config import SiteConfig
    from tiltyard.rulesets.checking import validate

    if public_url is not None:
        checked = validate(SiteConfig, {"public_url": public_url}, "--public-url")
        os.environ["TILTYARD_PUBLIC_URL"] = checked.public_url
    set_up(data, config)

    from django.conf import settings
    from django.utils import timezone

    from tiltyard.league import serving
    from tiltyard.league.accounts import invitations
    from tiltyard.league.catalogue import scanning
    from tiltyard.league.operations import joining, owning, preflight

    site = settings.SITE
    preflight.require_working_settings(plays=worker, serves_models=worker)
    for warning in preflight.idle_settings(site):
        notify(warning)
    with serving.sole_server(), serving.listen(host, port) as listener:
        if not take_storage:
            owning.refuse_new_site_on_used_storage()
        serving.migrate()
        owning.settle(timezone.now(), take=take_storage)
        joining.publish_rules()
        local_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"{f'[{local_host}]' if ':' in local_host else local_host}:{listener.getsockname()[1]}"
        if site.public_url:
            _go_public(site.public_url, address, build_runtimes=worker)
        elif host not in ("127.0.0.1", "::1", "localhost"):
            notify("Without --public-url the site answers only requests for localhost.")
        url = site.public_url or f"http://{address}"
        say(f"{site.site_name} is at {url}/", style="bold")
        say(f"It listens on {address}, and keeps its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        if path := invitations.organiser_link(timezone.now(), even_if_one_exists=organiser_link):
            say(f"Create the organiser's account with this link, which works once:\n  {url}{path}")
        with scanning.watching():
            serving.serve(listener, with_worker=worker)


def _go_public(public_url: str, address: str, *, build_runtimes: bool) -> None:
    from django.conf import settings

    from tiltyard.league.proxy import caddyfile

    if build_runtimes:
        _build_runtimes()
    path = settings.DATA_DIR / "Caddyfile"
    path.write_text(caddyfile(public_url, address))
    say(f"For HTTPS, install Caddy, and make this its /etc/caddy/Caddyfile (a copy is in {path}):\n")
    print(path.read_text())
    if not settings.SITE.smtp.host:
        notify("No SMTP server is set. Organisers hand out invitation and reset links from the People page.")


def _build_runtimes() -> None:
    from django.conf import settings

    from tiltyard.arena.health import build_runtimes, runtimes_of

    settings.SITE.container.export()
    with runtimes_of(settings.SITE.sandbox or None, notify) as runtimes:
        for shortfall in build_runtimes(runtimes):
            notify(shortfall)
