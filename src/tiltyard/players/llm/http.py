"""One request to an OpenAI-compatible server, and what its answer means."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import httpx

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, MB, printable
from tiltyard.intake.llm.agents import Connection, Sampling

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
# OpenAI's reasoning models refuse max_tokens, and answer 400 when their thinking uses up the limit.
_RENAMED_LIMIT = re.compile(r"Use .?max_completion_tokens", re.IGNORECASE)
_LIMIT_REACHED = "max_tokens or model output limit was reached"
_UNSUPPORTED_SETTING = re.compile(r"Unsupported (?:value|parameter): .?(temperature|top_p)")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A shorter key is a placeholder, such as vLLM's EMPTY, and could be part of any word.
_SHORTEST_SECRET = 6

# The endpoints and models that have asked for max_completion_tokens. Not every server knows it.
_renaming: set[tuple[str, str]] = set()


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
    is_renamed = (connection.endpoint, connection.model) in _renaming
    if is_renamed:
        body["max_completion_tokens"] = body.pop("max_tokens")
    key = os.environ.get(connection.key_variable or "", "").strip()
    try:
        response, content, seconds = asyncio.run(_post_tending(connection, body, key, limit_s, tend))
    except httpx.HTTPError as error:
        cause = _hide(key, str(error)) or type(error).__name__
        raise Unavailable(f"the connection failed ({cause})") from None
    if failure := _failure_in(response, content):
        status, said = failure
        if status == 400 and _RENAMED_LIMIT.search(said) and not is_renamed:
            _renaming.add((connection.endpoint, connection.model))
            return complete(connection, prompt, sampling, limit_s, tend)
        if status == 400 and _LIMIT_REACHED in said:
            return Completion("", "", True, seconds)
        raise _explain(status, _hide(key, said), response.headers.get("Retry-After", ""), connection)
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


def _failure_in(response: httpx.Response, content: bytes) -> tuple[int, str] | None:
    """Its status and message. Once a model has begun, OpenRouter reports errors in a 200, or on a choice."""
    if response.status_code != 200:
        try:
            body = json.loads(content)
            return response.status_code, _message_of(body.get("error") or body)
        except (ValueError, AttributeError, RecursionError):
            return response.status_code, content.decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        body = json.loads(content)
        if error := body.get("error") or body["choices"][0].get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 502, _message_of(error)
    return None


def _message_of(error: object) -> str:
    if not isinstance(error, dict):
        return str(error)
    # OpenRouter's own message may be only "Provider returned error".
    provider = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    return f"{error.get('message') or error}{f': {provider}' if provider else ''}"


def _explain(status: int, message: str, wait: str, connection: Connection) -> Exception:
    message = " ".join(printable(message[: 4 * KB]).split())[:400]
    if status == 413 or (status in (400, 422) and _OVER_CONTEXT.search(message)):
        return OverContext(message)
    if status in (408, 409, 429) or status >= 500:
        return Unavailable(
            f"it answered {status} ({message})",
            retry_after_s=float(wait) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", wait) else 0,
            is_loading=status == 503 and "loading" in message.lower(),
        )
    where = f"The model server at {connection.endpoint}"
    if status == 401 or (status == 403 and "moderation" not in message):
        # Its own words are left out: servers quote parts of the key.
        fix = f"Check the key in {connection.key_variable or 'TILTYARD_API_KEY'}."
        return PlatformFault(f"{where} did not let us in ({status}). {fix}")
    advice = {402: "Add credit to the account.", 403: "Reword the template."}
    fix = advice.get(status, "Check the URL and the model's name.")
    if setting := _UNSUPPORTED_SETTING.search(message):
        fix = f"Leave {setting[1]} unset for this model."

    return PlatformFault(f"{where} answered {status} ({message}). {fix}")
