"""The forum and the news."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Schema, Status

from tiltyard.league.api.auth import caller, optional
from tiltyard.league.api.errors import checked
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.community import forum
from tiltyard.league.community.forms import PostForm, TopicForm
from tiltyard.league.community.models import Article, Category, Post, Topic

router = Router(tags=["Forum and news"])


class CategoryOut(Schema):
    slug: str
    name: str
    description: str


class Authored(Schema):
    author: str | None = Field(None, alias="author.username")


class TopicOut(Authored):
    id: int
    category: str = Field(alias="category.slug")
    title: str
    pinned: bool
    locked: bool
    replies: int
    last_post_at: datetime


class PostOut(Authored):
    id: int
    body: str
    created_at: datetime


class ArticleOut(Authored):
    slug: str
    title: str
    body: str
    published_at: datetime


class PostIn(Schema):
    body: str


class TopicIn(PostIn):
    title: str


@router.get("/forum/categories", response=list[CategoryOut], auth=optional, summary="The forum's categories")
def categories(request: HttpRequest) -> QuerySet[Category]:
    return Category.objects.all()


@router.get(
    "/forum/categories/{slug}/topics", response=list[TopicOut], auth=optional, summary="A category's topics"
)
def topics(
    request: HttpRequest, slug: str, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> QuerySet[Topic]:
    shown = get_object_or_404(Category, slug=slug).topics.filter(hidden=False)
    return shown.select_related("author")[offset : offset + limit]


@router.post("/forum/categories/{slug}/topics", response={201: TopicOut}, summary="Start a topic")
def start_topic(request: HttpRequest, slug: str, topic: TopicIn) -> Status[Topic]:
    category, values = get_object_or_404(Category, slug=slug), checked(TopicForm, topic).cleaned_data
    return Status(201, forum.start_topic(caller(request), category, now=timezone.now(), **values))


@router.get(
    "/forum/topics/{id}/posts", response=list[PostOut], auth=optional, summary="A topic's posts, as Markdown"
)
def posts(request: HttpRequest, id: Id, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> QuerySet[Post]:
    shown = get_object_or_404(Topic, pk=id, hidden=False).posts.filter(hidden=False).exclude(body="")
    return shown.select_related("author")[offset : offset + limit]


@router.post("/forum/topics/{id}/posts", response={201: PostOut}, summary="Reply to a topic")
def reply(request: HttpRequest, id: Id, post: PostIn) -> Status[Post]:
    topic, values = get_object_or_404(Topic, pk=id, hidden=False), checked(PostForm, post).cleaned_data
    return Status(201, forum.reply(caller(request), topic, now=timezone.now(), **values))


@router.get("/news", response=list[ArticleOut], auth=optional, summary="The news, newest first")
def news(request: HttpRequest, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> QuerySet[Article]:
    return Article.objects.published(timezone.now()).select_related("author")[offset : offset + limit]
