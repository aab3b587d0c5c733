"""The ASGI application. Django stores a whole request before any view sees it, so sizes are checked here."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIHandler
from django.db import connection
from django.http import parse_cookie
from django.template.loader import render_to_string
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.files import MB, format_size
from tiltyard.league.accounts.limits import TooFastError, spend
from tiltyard.league.api.tokens import user_of
from tiltyard.league.entries import caps

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Any request may be this large. It is also the room for a form's other fields beside an upload.
ORDINARY_LIMIT = 1 * MB
_LONGEST_ADDRESS = 8000

_django: Callable[..., Awaitable[None]] = ASGIHandler()


class _Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    is_upload = scope["method"] == "POST" and scope["path"].rstrip("/").endswith("/upload")
    limit = caps.upload_limit_bytes() if is_upload else ORDINARY_LIMIT
    allowed = limit + ORDINARY_LIMIT * is_upload
    too_large = _Refusal(413, f"That is larger than the limit of {format_size(limit)}. Nothing was kept.")
    declared = allowed if "transfer-encoding" in headers else int(headers.get("content-length", 0))
    received, is_whole = 0, False

    async def counted() -> Message:
        nonlocal received, is_whole
        if is_whole and scope["method"] not in ("GET", "HEAD"):
            # A second click drops the first's connection. Django would then finish the view and
            # lose its answer, which the second is waiting for. It cancels this wait once it has answered.
            await asyncio.Event().wait()
        message = await receive()
        is_whole = not message.get("more_body")
        received += len(message.get("body", b""))
        if received > allowed:
            raise too_large
        return message

    try:
        if len(scope["path"]) + len(scope["query_string"]) > _LONGEST_ADDRESS:
            raise _Refusal(414, f"That address is longer than the limit of {_LONGEST_ADDRESS:,} characters.")
        if declared > allowed:
            raise too_large
        if declared > ORDINARY_LIMIT:
            await sync_to_async(_admit_upload, thread_sensitive=False)(headers, declared)
        await _django(scope, counted, send)
    except _Refusal as refusal:
        await _refuse(refusal, scope["path"], send)


def _admit_upload(headers: Mapping[str, str], size: int) -> None:
    """Only someone we know may put a large file on the disk, and only while there is room."""
    try:
        if secret := headers.get("authorization", "").partition(" ")[2].strip():
            user = user_of(secret, timezone.now())
            user_id = user.pk if user else None
        else:
            key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
            user_id = SessionStore(key).get(SESSION_KEY)
        if user_id is None:
            raise _Refusal(401, "Sign in, or give a valid API token, before you upload.")
        caps.require_free_disk(2 * size)
        spend("large uploads", user_id, 2 * settings.SITE.limits.uploads_per_hour, 3600)
    except RefusedError as error:
        raise _Refusal(429 if isinstance(error, TooFastError) else 507, str(error)) from None
    finally:
        connection.close()


async def _refuse(refusal: _Refusal, path: str, send: Send) -> None:
    if path.startswith("/api/"):
        kind, body = "application/json", json.dumps({"detail": refusal.message})
    else:
        page = await sync_to_async(render_to_string)("entries/refused.html", {"message": refusal.message})
        kind, body = "text/html; charset=utf-8", page
    headers = [(b"content-type", kind.encode()), (b"content-security-policy", b"default-src 'self'")]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})
