"""Everything that changes the forum, with who may do it."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from django.urls import reverse

from tiltyard.league.accounts.inbox import notices_about, notify
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.community.models import Category, Mute, Post, Report, Topic
from tiltyard.league.entries.models import Viewer

POSTS_PER_10_MINUTES = 20
TOPIC_SWITCHES = ("pinned", "locked", "hidden")


def why_not_write(viewer: Viewer, place: Category | Topic | None = None) -> str | None:
    """A sentence for the viewer, or None if they may start a topic in the category, or reply in the topic."""
    if not viewer.is_authenticated:
        return "Sign in to write in the forum."
    if viewer.is_organiser:
        return None
    if viewer.is_guest:
        return "Guests can read the forum. Register a full account to write in it."
    if Mute.objects.filter(user=viewer).exists():
        return "An organiser has stopped you from writing in the forum."
    if isinstance(place, Category) and place.organisers_only:
        return "Only organisers start topics here."
    if isinstance(place, Topic) and place.locked:
        return "This topic is locked."
    return None


def require_organiser(viewer: Viewer) -> None:
    if not (viewer.is_authenticated and viewer.is_organiser):
        raise PermissionDenied("Only organisers can do that.")


def require_writer(viewer: Viewer, place: Category | Topic | None = None) -> None:
    if reason := why_not_write(viewer, place):
        raise PermissionDenied(reason)


def require_editor(user: User, post: Post) -> None:
    if post.author != user or post.hidden or not post.body:
        raise PermissionDenied("You can change only your own posts, while they are shown.")
    require_writer(user, post.topic)


@transaction.atomic
def start_topic(user: User, category: Category, title: str, body: str, now: datetime) -> Topic:
    require_writer(user, category)
    spend("posts", user.pk, POSTS_PER_10_MINUTES, 600)
    topic = Topic.objects.create(category=category, title=title, author=user, last_post_at=now)
    topic.posts.create(author=user, body=body, created_at=now)
    return topic


@transaction.atomic
def reply(user: User, topic: Topic, body: str, now: datetime) -> Post:
    require_writer(user, topic)
    spend("posts", user.pk, POSTS_PER_10_MINUTES, 600)
    Topic.objects.filter(pk=topic.pk).update(replies=F("replies") + 1, last_post_at=now)
    post = topic.posts.create(author=user, body=body, created_at=now)
    if topic.author_id and topic.author_id != user.pk:
        author = User.objects.filter(pk=topic.author_id)
        notify(author, f"There are new replies to “{topic}”", path=topic.get_absolute_url(), about=topic)
    return post


def edit(user: User, post: Post, body: str, now: datetime) -> None:
    require_editor(user, post)
    post.body, post.edited_at = body, now
    post.save(update_fields=["body", "rendered", "edited_at"])


@transaction.atomic
def delete(user: User, post: Post) -> None:
    """A topic with nothing left to read goes too."""
    if post.author != user:
        raise PermissionDenied("You can delete only your own posts.")
    Post.objects.filter(pk=post.pk).update(body="", rendered="")
    if not post.topic.posts.exclude(body="").exists():
        notices_about(post.topic).delete()
        post.topic.delete()


def report(user: User, post: Post) -> None:
    require_writer(user)
    if Report.objects.get_or_create(post=post, reporter=user)[1]:
        organisers = User.objects.organisers().exclude(pk=user.pk)
        notify(organisers, "A post has been reported", path=reverse("community:reports"), about=post.topic)


@transaction.atomic
def rule_on(organiser: User, post: Post, *, hidden: bool) -> None:
    """Either way, the post's reports are answered."""
    require_organiser(organiser)
    if Post.objects.filter(pk=post.pk).exclude(hidden=hidden).update(hidden=hidden):
        author = User.objects.filter(posts=post).exclude(pk=organiser.pk)
        subject = f"An organiser has {'hidden' if hidden else 'restored'} a post of yours"
        notify(author, subject, path=post.get_absolute_url(), about=post.topic)
    post.reports.all().delete()


def switch(organiser: User, topic: Topic, name: str, on: bool) -> None:
    require_organiser(organiser)
    Topic.objects.filter(pk=topic.pk).update(**{name: on})


def set_muted(organiser: User, user: User, muted: bool) -> None:
    require_organiser(organiser)
    if muted:
        Mute.objects.get_or_create(user=user)
    else:
        Mute.objects.filter(user=user).delete()
