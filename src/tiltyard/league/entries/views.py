from collections.abc import AsyncIterator
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from tiltyard.faults import RefusedError
from tiltyard.files import KB, MB
from tiltyard.games import Game
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.design import refreshing
from tiltyard.league.entries import caps, pruning, source, versions
from tiltyard.league.entries.bundles import storage_name
from tiltyard.league.entries.entering import find_league_entry, forfeit_warning, why_not_play
from tiltyard.league.entries.forms import UploadForm
from tiltyard.league.entries.models import Entrant, Entry, Version

_VERSIONS_SHOWN = 100
_FILES_SHOWN = 500


@signed_in
@require_GET
def own_agents(request: SignedIn) -> HttpResponse:
    entrant = Entrant.objects.filter(user=request.user).first()
    context = {
        "cards": [_card(request.user, game) for game in catalogue.offered().values()],
        "used_bytes": caps.stored_bytes(entrant) if entrant else 0,
        "cap_bytes": settings.SITE.limits.storage_mb * MB,
    }
    return render(request, "entries/list.html", context)


def _card(user: User, game: Game) -> dict[str, Any]:
    entry = find_league_entry(user, game.name)
    history = list(entry.versions.defer("log").order_by("-number")[:_VERSIONS_SHOWN]) if entry else []
    card = {"game": game, "entry": entry, "versions": history}
    return card | ({"problem": why_not_play(entry), "warning": forfeit_warning(entry)} if entry else {})


@signed_in
def upload(request: SignedIn, game_type: str) -> HttpResponse:
    game = catalogue.offered().get(game_type)
    if game is None:
        raise Http404
    if request.user.is_guest:
        raise PermissionDenied(versions.GUESTS_DO_NOT_UPLOAD)
    entry = find_league_entry(request.user, game_type)
    given = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(caps.upload_limit_bytes(entry), *given)
    if form.is_valid():
        try:
            return redirect(versions.upload_to_league(request.user, game_type, form.cleaned_data["file"]))
        except RefusedError as error:
            form.add_error("file", str(error))
    return render(request, "entries/upload.html", {"form": form, "game": game, "entry": entry})


def _readable(request: SignedIn, pk: int) -> Version:
    version = get_object_or_404(Version.objects.select_related("entry__entrant", "entry__competition"), pk=pk)
    if not version.entry.is_open_to(request.user):
        raise Http404
    return version


@signed_in
@require_GET
def show_version(request: SignedIn, pk: int) -> HttpResponse:
    version = _readable(request, pk)
    if elsewhere := version.page_elsewhere:
        return redirect(elsewhere)
    entry: Entry = version.entry
    facts = (version.status, version.progress, version.pruned_at, entry.current_id, entry.last_check_failed)
    stamp = refreshing.stamp_of(request, *facts)
    if answer := refreshing.unchanged(request, stamp):
        return answer
    files = source.list_files(version)
    context = {
        "refresh_stamp": stamp,
        "version": version,
        "entry": entry,
        "is_own": entry.entrant.is_owned_by(request.user),
        "forfeit_warning": forfeit_warning(entry),
        "files": files[:_FILES_SHOWN],
        "more_files": len(files[_FILES_SHOWN:]),
    }
    return render(request, "entries/version.html", context)


@signed_in
@require_GET
def show_file(request: SignedIn, pk: int, name: str) -> HttpResponse:
    version = _readable(request, pk)
    file = source.read_file(version, name)
    if file is None:
        raise Http404
    return render(request, "entries/file.html", {"version": version, "file": file})


@signed_in
@require_GET
def download(request: SignedIn, pk: int) -> StreamingHttpResponse:
    version = _readable(request, pk)
    if not source.has_files(version):
        raise Http404
    name = storage_name(version.code_digest)
    headers = {
        "Content-Disposition": f'attachment; filename="{version.entry.game_type}-v{version.number}.zip"',
        "Content-Length": str(default_storage.size(name)),
        "Cache-Control": "private, no-store",
    }
    return StreamingHttpResponse(_chunks(name), "application/zip", headers=headers)


async def _chunks(name: str) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read an ordinary file response into memory whole."""
    file: IO[bytes] = await sync_to_async(default_storage.open)(name)
    with file:
        while chunk := await sync_to_async(file.read)(256 * KB):
            yield chunk


@signed_in
@require_POST
def check_again(request: SignedIn, pk: int) -> HttpResponse:
    version = _readable(request, pk)
    try:
        versions.check_again(version)
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect(version)


@signed_in
@require_POST
def remove_files(request: SignedIn, pk: int) -> HttpResponse:
    version = _readable(request, pk)
    try:
        pruning.remove_files(version, timezone.now())
        messages.success(request, "Its files are removed. Its log and its games stay.")
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect(version)
