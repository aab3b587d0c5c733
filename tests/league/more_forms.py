"""Forms for test_twice.py that have no row in routes/, or that need more than its worlds hold."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from tests.league.events.running import SWISS, Run
from tests.league.factories import PASSWORD, make_user, make_version
from tests.league.hub.people import Owner
from tests.league.routes.lobby import TERMS
from tiltyard.league.community import forum
from tiltyard.league.entries.entering import house_version
from tiltyard.league.events.models import Event

NEWCOMER = {"username": "new", "agent_name": "New", "country": "GB", "email": "new@example.org"}


def more_forms(table, world):
    """Each is a user, a path and fields."""
    return globals().get(f"_{table}", lambda w: [])(world)


def _accounts(w):
    passwords = {"oldpassword": PASSWORD, "password1": "another-password", "password2": "another-password"}
    return [
        (None, "/accounts/signup/", NEWCOMER | {"password1": PASSWORD}),
        (None, "/accounts/login/", {"login": "owner", "password": PASSWORD}),
        (w.owner, "/accounts/logout/", {}),
        (w.owner, "/accounts/password/change/", passwords),
        (w.owner, "/accounts/reauthenticate/", {"password": PASSWORD}),
        (w.owner, "/settings/delete/", {"confirmation": "owner", "password": PASSWORD}),
        (w.organiser, "/people/", {"action": "invite", "uses": 1, "days": 1}),
    ]


def _community(w):
    hidden = forum.reply(w.other, w.topic, "Rude", timezone.now())
    forum.rule_on(w.organiser, hidden, hidden=True)
    return [
        (w.organiser, "/news/write/", {"title": "News", "body": "Of a kind"}),
        (w.organiser, f"/forum/posts/{hidden.pk}/moderate/", {"action": "show"}),
    ]


def _lobby(w):
    house = house_version("greedy", "chess").entry
    return [
        *(
            (w.other, "/lobby/", TERMS | {"action": each, "games": 2})
            for each in ("challenge", "house", "open", "queue")
        ),
        (w.other, f"/lobby/challenge/{house.pk}/", TERMS),
    ]


def _events(w):
    manage = "/competitions/cup/manage/"
    w.run.event.judges.add(make_user("judge"))
    Event.objects.filter(pk=Run(w.organiser, SWISS, slug="over").pk).update(phase="provisional")
    fields = {"text": "Hello.", "password": "sesame", "reason": "Because.", "username": "spare"}
    return [
        *(
            (w.organiser, manage, fields | {"do": each})
            for each in ("announce", "password", "judge", "resume", "cancel")
        ),
        (w.organiser, "/competitions/over/manage/", {"do": "confirm"}),
        (w.organiser, manage, {"do": "unjudge", "username": "judge"}),
    ]


def _language_models(w):
    days_ago = (timezone.now() - timedelta(days=2)).isoformat()
    w.unscored.status = "held"
    w.unscored.save()
    event = Event.objects.get()
    Event.objects.update(values=event.values | {"start": days_ago})
    return [(w.owner, "/competitions/gcc/team/model/", {"repo": "a/c", "template": "{{ FEN }}"})]


def _hub(w):
    ada, bob = (Owner(w.hub, name).make_repos() for name in ("ada", "bob"))
    ada.connect()
    make_version(ada.user)
    guest = make_user("guest-eve", guest=True)
    return [
        (bob.user, "/@/bob/gladiator/", {"action": "connect", "model_repo": bob.model.id}),
        *((ada.user, "/@/ada/gladiator/", {"action": each}) for each in ("recheck", "disconnect", "replace")),
        (guest, reverse("hub:upgrade"), NEWCOMER | {"username": "eve", "password1": PASSWORD}),
    ]


def _entries(w):
    unchecked = make_version(w.owner, status="error")
    return [
        (w.owner, reverse(f"entries:{name}", args=[unchecked.pk]), {})
        for name in ("check_again", "remove_files")
    ]
