"""A site's API, as the command line calls it."""

import ipaddress
from types import TracebackType
from typing import Any

import httpx

from tiltyard.faults import InputError, PlatformFault, RefusedError

_TIMEOUT = httpx.Timeout(120, connect=10)


class NoAnswer(PlatformFault):
    """The request may or may not have been carried out."""


class SiteClient:
    """Turns each kind of refusal into the error whose exit status fits it."""

    def __init__(self, address: str, token: str) -> None:
        self.address = _site_address(address)
        token = token.strip().strip("\"'")
        if not token.isascii() or not token.isprintable() or not token:
            raise InputError(
                f"Set TILTYARD_TOKEN to a personal token. Make one at {self.address}/settings/tokens/"
            )
        headers = {"Authorization": f"Bearer {token}"}
        self._client = httpx.Client(base_url=f"{self.address}/api", headers=headers, timeout=_TIMEOUT)

    def __enter__(self) -> "SiteClient":
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._client.close()

    def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        try:
            response = self._client.request(method, path, **options)
        except httpx.HTTPError as error:
            raise NoAnswer(f"{self.address} does not answer ({error}). Check the address.") from None
        answer = _json_of(response)
        if response.is_success and answer:
            return answer
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
            raise RefusedError(answer.get("detail", "The zip is larger than the site takes."))
        if response.status_code in (httpx.codes.BAD_GATEWAY, httpx.codes.GATEWAY_TIMEOUT):
            raise NoAnswer(f"{self.address} does not answer its proxy ({response.status_code}). Try again.")
        if response.is_server_error:
            raise PlatformFault(answer.get("detail", f"The site failed ({response.status_code}). Try again."))
        if "detail" not in answer:
            raise InputError(f"{self.address} does not answer like a Tiltyard site. Check --site.")
        misuse = response.status_code in (400, 401, 404, 422)
        raise (InputError if misuse else RefusedError)(str(answer["detail"]))


def _json_of(response: httpx.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _site_address(text: str) -> str:
    """Takes a bare host, or the address of any page of the site."""
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"//{text}")
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.scheme not in ("", "http", "https") or (url.port or 0) > 65_535:
        raise InputError(f"--site {text!r:.80}: write an address, such as https://league.example.org.")
    local = _is_this_machine(url.host)
    if url.scheme == "http" and not local:
        raise InputError(f"--site {text!r:.80}: use https://, or your token would travel in the clear.")
    return f"{url.scheme or ('http' if local else 'https')}://{url.netloc.decode()}"


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
