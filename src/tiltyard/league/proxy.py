"""The HTTPS proxy's configuration for a public site."""

from urllib.parse import urlsplit


def caddyfile(public_url: str, address: str) -> str:
    """Caddy gets the certificate, sets the forwarding headers, and passes streams on as they come."""
    return f"{urlsplit(public_url).netloc} {{\n\treverse_proxy {address}\n}}\n"
