"""What makes two requests the same.

Django masks the CSRF token afresh for each page that it draws. So that token, with the fields, names one
filling-in of one form, and no template needs a field for the purpose.
"""

import hashlib
import re
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from tiltyard.faults import InputError
from tiltyard.league.api.tokens import user_of

_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data")


@dataclass(frozen=True)
class Sending:
    key: str
    digest: str
    # Derived from the request like the key, and never stored.
    secret: bytes
    user_id: int | None
    is_form: bool


def recognise(request: HttpRequest) -> Sending | None:
    """None for a request that carries nothing by which to know it again. Raises InputError for a bad key."""
    return _call(request) if request.path.startswith("/api/") else _form(request)


def _form(request: HttpRequest) -> Sending | None:
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken")
    browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)
    if not (token and browser):
        return None
    content = _content(request)
    return _sending(repr((request.user.pk, browser, token, content)), content, request.user.pk, is_form=True)


def _call(request: HttpRequest) -> Sending | None:
    key = request.headers.get("Idempotency-Key")
    if key is None:
        return None
    if not re.fullmatch(r"[ -~]{1,255}", key):
        raise InputError("Idempotency-Key: use 1 to 255 printable ASCII characters, such as a UUID.")
    token = request.headers.get("Authorization", "").partition(" ")[2].strip()
    user = user_of(token, timezone.now()) if token else request.user
    if user is None or user.pk is None:
        return None
    return _sending(repr((user.pk, key)), _content(request), user.pk, is_form=False)


def _content(request: HttpRequest) -> str:
    """A multipart body has a new boundary each time, so it is compared by its parts."""
    if request.method == "POST" and request.content_type in _FORM_TYPES:
        parts: list[object] = [sorted(request.POST.lists())]
        for name, files in sorted(request.FILES.lists()):
            for file in files:
                digest = hashlib.sha256()
                for chunk in file.chunks():
                    digest.update(chunk)
                file.seek(0)
                parts.append((name, digest.hexdigest()))
    else:
        parts = [request.body]
    return repr((request.method, request.get_full_path(), parts))


def _sending(identity: str, content: str, user_id: int | None, *, is_form: bool) -> Sending:
    def derive(purpose: str, text: str) -> bytes:
        return salted_hmac(f"receipt {purpose}", text, algorithm="sha256").digest()

    key, digest = derive("key", identity).hex(), derive("digest", content).hex()
    return Sending(key, digest, derive("secret", identity), user_id, is_form)
