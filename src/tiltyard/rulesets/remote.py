"""The rule set of a competition on a site, from the address of any of its pages."""

import json
import os
import re
import time

import httpx

from tiltyard.faults import InputError
from tiltyard.files import MB, format_size
from tiltyard.rulesets.checking import validate
from tiltyard.rulesets.model import RuleSet

_ADDRESS = re.compile(r"(https?://[^/\s]+)(?:/docs|/api)?/competitions/([\w-]+)(?:[/?#].*)?", re.IGNORECASE)
_SIZE_LIMIT = MB
_TIME_LIMIT_S = 20


def fetch_rules(address: str) -> RuleSet:
    shown = address.strip()[:200]
    found = _ADDRESS.fullmatch(address.strip())
    if not found:
        raise InputError(
            f"{shown}: give a competition's address, such as https://example.org/competitions/cup/"
        )
    try:
        values = dict(json.loads(_download(f"{found[1]}/api/competitions/{found[2]}", shown))["rule_set"])
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"{shown}: the site does not answer ({error}). Check the address.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{shown}: does not answer like a Tiltyard site. Check the address.") from None
    return validate(RuleSet, values, shown)


def _download(url: str, shown: str, token: str = "") -> bytes:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    body, deadline = b"", time.monotonic() + _TIME_LIMIT_S
    with httpx.stream("GET", url, headers=headers, timeout=_TIME_LIMIT_S, follow_redirects=True) as response:
        if response.status_code == httpx.codes.NOT_FOUND:
            # The token goes only to the site that it is said to be for.
            site, own = (
                os.environ.get("TILTYARD_SITE", "").strip().rstrip("/"),
                os.environ.get("TILTYARD_TOKEN"),
            )
            if own and site and not token and url.startswith(f"{site}/"):
                return _download(url, shown, own.strip())
            raise InputError(
                f"{shown}: the site has no such competition. Check the address. "
                "For a private one, set TILTYARD_SITE and TILTYARD_TOKEN."
            )
        for part in response.raise_for_status().iter_bytes():
            body += part
            if len(body) > _SIZE_LIMIT or time.monotonic() > deadline:
                raise InputError(
                    f"{shown}: the answer takes over {format_size(_SIZE_LIMIT)} or {_TIME_LIMIT_S} s."
                )
    return body
