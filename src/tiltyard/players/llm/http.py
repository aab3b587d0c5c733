"""One request to an OpenAI-compatible server, and what its answer means."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import httpx

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, MB, printable
from tiltyard.intake.llm import Connection, Sampling

_BODY_BYTES = 4 * MB
_TEXT_CHARACTERS = 128 * KB
_TEND_EVERY_S = 0.05
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# How vLLM, llama.cpp, OpenAI, TGI and Ollama each put it.
_OVER_CONTEXT = re.compile(
    r"context[ _-](length|size|window)|model length|max_model_len|max_new_tokens. must be"
    r"|(prompt|input) is too long",
    re.IGNORECASE,
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A shorter key is a placeholder, such as vLLM's EMPTY, and could be part of any word.
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Completion:
    text: str
    reasoning: str
    cut_off: bool
    seconds: float


class OverContext(Exception):
    """The prompt does not fit. The message is the server's."""


class Unavailable(Exception):
    """The server failed in a way that may pass."""

    def __init__(self, cause: str, *, retry_after_s: float = 0, is_loading: bool = False) -> None:
        super().__init__(cause)
        self.retry_after_s = retry_after_s
        self.is_loading = is_loading


def complete(
    connection: Connection, prompt: str, sampling: Sampling, limit_s: float, tend: Callable[[], None]
) -> Completion:
    """Raises TimeoutError, OverContext, Unavailable, or PlatformFault when trying again cannot help."""
    body = {"model": connection.model, "messages": [{"role": "user", "content": prompt}]}
    body |= sampling.model_dump(exclude_none=True)
    key = os.environ.get(connection.key_variable or "", "").strip()
    try:
        response, content, seconds = asyncio.run(_post_tending(connection, body, key, limit_s, tend))
    except httpx.HTTPError as error:
        cause = _hide(key, str(error)) or type(error).__name__
        raise Unavailable(f"the connection failed ({cause})") from None
    if response.status_code != 200:
        raise _explain(response, _hide(key, _error_message(content)), connection)
    try:
        choice = json.loads(content)["choices"][0]
        message = choice["message"]
        text = _text(message.get("content"))
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unavailable("its answer was not a chat completion") from None
    if (ending := choice.get("finish_reason")) in ("error", "abort"):
        raise Unavailable("it gave up in the middle of an answer")
    return Completion(_hide(key, text), _hide(key, reasoning), ending == "length", seconds)


async def _post_tending(
    connection: Connection, body: dict[str, Any], key: str, limit_s: float, tend: Callable[[], None]
) -> tuple[httpx.Response, bytes, float]:
    transport = httpx.AsyncHTTPTransport(uds=connection.socket, verify=_tls()) if connection.socket else None
    is_remote = urlsplit(connection.endpoint).hostname not in _LOOPBACK
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(
        transport=transport, verify=_tls(), trust_env=is_remote, headers=headers, timeout=None
    ) as client:
        began = perf_counter()
        request = asyncio.create_task(_post(client, f"{connection.endpoint}/chat/completions", body))
        try:
            while not request.done():
                if (left_s := limit_s - (perf_counter() - began)) <= 0:
                    raise TimeoutError
                tend()
                await asyncio.wait([request], timeout=min(left_s, _TEND_EVERY_S))
            return *request.result(), min(limit_s, perf_counter() - began)
        finally:
            request.cancel()
            await asyncio.gather(request, return_exceptions=True)


async def _post(client: httpx.AsyncClient, url: str, body: dict[str, Any]) -> tuple[httpx.Response, bytes]:
    content = bytearray()
    async with client.stream("POST", url, json=body) as response:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _BODY_BYTES:
                raise Unavailable(f"its answer was larger than {_BODY_BYTES // MB} MB")
    return response, bytes(content)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    return _UNSTORABLE.sub("\ufffd", content or "")[:_TEXT_CHARACTERS]


def _hide(key: str, text: str) -> str:
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text


def _error_message(content: bytes) -> str:
    try:
        body = json.loads(content)
        error = body.get("error") or body
        return str(error.get("message") or error) if isinstance(error, dict) else str(error)
    except (ValueError, AttributeError, RecursionError):
        return content.decode(errors="replace")


def _explain(response: httpx.Response, message: str, connection: Connection) -> Exception:
    status = response.status_code
    message = " ".join(printable(message[: 4 * KB]).split())[:400]
    if status == 413 or (status in (400, 422) and _OVER_CONTEXT.search(message)):
        return OverContext(message)
    if status in (408, 409, 429) or status >= 500:
        wait = response.headers.get("Retry-After", "")
        return Unavailable(
            f"it answered {status} ({message})",
            retry_after_s=float(wait) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", wait) else 0,
            is_loading=status == 503 and "loading" in message.lower(),
        )
    where = f"The model server at {connection.endpoint}"
    if status in (401, 403):
        # Its own words are left out: servers quote parts of the key.
        fix = f"Check the key in {connection.key_variable or 'TILTYARD_API_KEY'}."
        return PlatformFault(f"{where} did not let us in ({status}). {fix}")
    return PlatformFault(f"{where} answered {status} ({message}). Check the URL and the model's name.")
