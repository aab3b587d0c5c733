"""Starter kits: all that an entrant needs to begin, in one zip for each language."""

import io
import zipfile
from dataclasses import replace

import tomlkit
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from tiltyard.competitions.model import EntryRules, Plan
from tiltyard.games.chess import CHESS
from tiltyard.intake.contracts import Contract
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.events import terms
from tiltyard.league.events.models import Event
from tiltyard.league.manual.aims import aim_of
from tiltyard.sandbox.toolchains.described import PYTHON, toolchains

_RULES_FILE = "rules.toml"


def language_titles() -> dict[str, str]:
    return {PYTHON: "Python"} | {name: each.title for name, each in toolchains().items()}


def languages_of(entry: EntryRules) -> list[str]:
    """Those in which an entrant may write."""
    return [name for name in language_titles() if _contracts_for(entry, name)]


def offered(plan: Plan) -> dict[str, str]:
    """The title of each language that has a kit."""
    return {name: title for name, title in language_titles().items() if starter_contracts(plan, name)}


def respond(request: HttpRequest, event: Event, language: str) -> HttpResponse:
    plan, folder = event.plan, f"{event.slug}-{language}"
    if language not in offered(plan):
        raise Http404
    contract = starter_contracts(plan, language)[0]
    files = {
        f"agent/{name}": raw for name, raw in contract.part("starter").files(plan.played, language).items()
    }
    limits = {
        key: "none" if value is None else value for key, value in plan.rules.model_dump(mode="json").items()
    }
    files |= {
        catalogue.file_name(plan.played) or "game.py": plan.played.file.source.encode(),
        _RULES_FILE: tomlkit.dumps(limits).encode(),
        "README.md": _readme(request, event, contract).encode(),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, raw in files.items():
            member = zipfile.ZipInfo(f"{folder}/{name}", event.created_at.timetuple()[:6])
            member.external_attr = 0o100644 << 16
            archive.writestr(member, raw, zipfile.ZIP_DEFLATED)
    disposition = str(content_disposition_header(True, f"{folder}.zip"))
    return HttpResponse(packed.getvalue(), "application/zip", headers={"Content-Disposition": disposition})


def _contracts_for(entry: EntryRules, language: str) -> list[Contract]:
    takes_program = language in (entry.languages or (language,))
    return [
        each
        for each in entry.terms
        if each.has_files and (language == PYTHON if each.python else takes_program)
    ]


def starter_contracts(plan: Plan, language: str) -> list[Contract]:
    has_program = language in toolchains() and toolchains()[language].starter
    able = (each for each in _contracts_for(plan.entry, language) if each.python or has_program)
    return [each for each in able if plan.played is CHESS or not each.chess_only]


def _readme(request: HttpRequest, event: Event, contract: Contract) -> str:
    plan, site = event.plan, request.build_absolute_uri("/").rstrip("/")
    aim = replace(aim_of(event.slug, site, request.user), rules_reference=_RULES_FILE)
    listed = [
        *terms.entry_terms(plan),
        *(term for stage in plan.stages for term in terms.stage_terms(plan, stage)),
    ]
    parts = [
        f"# {plan.name}",
        "`agent/` is a working agent. Improve it, and from this folder run:",
        "```sh\n"
        f"tiltyard check agent{aim.play_options}\n"
        f"tiltyard match agent {aim.opponent}{aim.play_options}\n"
        f"tiltyard submit agent --site {site}{aim.submit_options}\n"
        "```",
        f"Before you submit, join at {site}{event.get_absolute_url()} and set `TILTYARD_TOKEN` "
        f"to a token from {site}/settings/tokens/. "
        f"To install `tiltyard`, see {site}/docs/setup/?competition={event.slug}",
        "## How your agent is called",
        contract.summary,
        f"## The game: {plan.played.title}",
        plan.played.rules,
        f"## The rules, version {event.rules_version}",
        plan.rules_text,
        "\n".join(f"- {term}" for term in listed),
        f"The clock and the limits are in `{_RULES_FILE}`. "
        f"The rules in force are at {site}/docs/competitions/{event.slug}/",
    ]
    return "\n\n".join(part.strip() for part in parts if part.strip()) + "\n"
