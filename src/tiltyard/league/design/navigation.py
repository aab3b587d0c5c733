"""The site's menus. A link is shown once its route exists."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse


def _anyone(request: HttpRequest) -> bool:
    return True


def organisers(request: HttpRequest) -> bool:
    return bool(request.user.is_staff)


def profile_owner(request: HttpRequest) -> bool:
    shown = request.resolver_match.kwargs.get("username", "") if request.resolver_match else ""
    return request.user.is_authenticated and shown.lower() == request.user.get_username().lower()


@dataclass(frozen=True)
class Link:
    label: str | Callable[[], str]
    route: str
    shown_to: Callable[[HttpRequest], bool] = _anyone


MENUS = {
    "main": [
        Link(lambda: settings.SITE.lobby_label, "lobby:home"),
        Link("Games", "watch:games"),
        Link("Competitions", "events:list"),
        Link("Leaderboard", "watch:leaderboard"),
        Link("Forum", "community:forum"),
        Link("News", "community:blog"),
        Link("Docs", "manual:index"),
    ],
    # Under the signed-in user's name.
    "user": [
        Link("My agents", "entries:mine"),
        Link("Gladiator", "hub:mine"),
        Link("Settings", "accounts:settings"),
        Link("People", "accounts:people", organisers),
        Link("Status", "operations:status", organisers),
        Link("Admin", "admin:index", organisers),
    ],
    # Tabs: {% tabs "lobby" %}.
    "lobby": [
        Link("Challenges", "lobby:home"),
        Link("Playing against ShiRi", "shiri:start"),
    ],
    "account": [
        Link("Account", "accounts:settings"),
        Link("Email", "account_email", lambda request: bool(settings.SITE.smtp.host)),
        Link("Password", "account_change_password", lambda request: not settings.SITE.sign_on_only),
        Link("API tokens", "tokens:list"),
    ],
    # These routes take the username.
    "profile": [
        Link("Overview", "watch:profile"),
        Link("Games", "watch:history"),
        Link("Opponents", "watch:opponents"),
        Link("Gladiator", "hub:gladiator", profile_owner),
        Link("Diagnostics", "hub:diagnostics", profile_owner),
    ],
}


@dataclass(frozen=True)
class Item:
    label: str
    url: str
    current: bool


def menu(name: str, request: HttpRequest, *arguments: str) -> list[Item]:
    """The current item is the one with the longest address that this page's begins with."""
    links = list(_resolved(MENUS[name], request, arguments))
    current = max((url for _, url in links if request.path.startswith(url)), key=len, default=None)
    return [Item(label, url, url == current) for label, url in links]


def _resolved(
    links: Iterable[Link], request: HttpRequest, arguments: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    for link in links:
        try:
            url = reverse(link.route, args=arguments)
        except NoReverseMatch:
            continue
        if link.shown_to(request):
            yield link.label if isinstance(link.label, str) else link.label(), url
