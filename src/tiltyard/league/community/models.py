from datetime import datetime
from html import unescape
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags
from django.utils.safestring import mark_safe
from django.utils.text import Truncator

from tiltyard.league.accounts.models import User
from tiltyard.league.community.markdown import render_or_quote
from tiltyard.league.entries.models import Viewer

LONGEST_TITLE = 120
LONGEST_POST = 20_000
LONGEST_ARTICLE = 100_000


class Category(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=60)
    description = models.CharField(max_length=200, blank=True)
    position = models.PositiveSmallIntegerField(default=0)
    organisers_only = models.BooleanField("only organisers start topics", default=False)

    class Meta:
        ordering = ["position", "pk"]
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("community:category", args=[self.slug])


class TopicQuerySet(models.QuerySet["Topic"]):
    def visible_to(self, viewer: Viewer) -> "TopicQuerySet":
        return self.all() if viewer.is_staff else self.filter(hidden=False)


class Topic(models.Model):
    category = models.ForeignKey(Category, models.PROTECT, related_name="topics")
    title = models.CharField(max_length=LONGEST_TITLE)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="topics")
    pinned = models.BooleanField(default=False)
    locked = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)
    replies = models.PositiveIntegerField(default=0)
    last_post_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = TopicQuerySet.as_manager()

    class Meta:
        ordering = ["-pinned", "-last_post_at", "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("community:topic", args=[self.pk])


class Writing(models.Model):
    """Markdown in `body`, which is rendered when it is saved, so that reading costs nothing."""

    body: "models.TextField[str, str]"
    rendered = models.TextField(blank=True, editable=False)

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        self.rendered = render_or_quote(self.body)
        super().save(**options)

    @property
    def html(self) -> str:
        return mark_safe(self.rendered)


class Post(Writing):
    """A deleted or hidden post keeps its place, so that the replies around it still make sense."""

    topic = models.ForeignKey(Topic, models.CASCADE, related_name="posts")
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="posts")
    # Empty once its author has deleted it.
    body = models.TextField(max_length=LONGEST_POST, blank=True)
    hidden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Post {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("community:post", args=[self.pk])


class Report(models.Model):
    """A post that a user asks the organisers to look at. It is deleted once they have."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="reports")
    reporter = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "reporter"], name="one_report_per_reader")]

    def __str__(self) -> str:
        return f"{self.post}, reported by {self.reporter}"


class Mute(models.Model):
    """Someone who may read the forum but not write in it."""

    user = models.OneToOneField(User, models.CASCADE, related_name="mute")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.user)


class ArticleQuerySet(models.QuerySet["Article"]):
    def published(self, now: datetime) -> "ArticleQuerySet":
        return self.filter(published_at__lte=now)

    def visible_to(self, viewer: Viewer, now: datetime) -> "ArticleQuerySet":
        return self.all() if viewer.is_staff else self.published(now)


class Article(Writing):
    slug = models.SlugField(max_length=LONGEST_TITLE + 10, unique=True)
    title = models.CharField(max_length=LONGEST_TITLE)
    body = models.TextField(max_length=LONGEST_ARTICLE)
    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    # None for a draft.
    published_at = models.DateTimeField(null=True, blank=True)

    objects = ArticleQuerySet.as_manager()

    class Meta:
        ordering = [models.F("published_at").desc(nulls_first=True), "-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("community:article", args=[self.slug])

    @property
    def summary(self) -> str:
        return Truncator(unescape(strip_tags(self.html.partition("</p>")[0]))).chars(220)
