from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.syndication.views import Feed
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.http import require_safe

from tiltyard.league.accounts.access import SignedIn, organisers_only
from tiltyard.league.community.blog import save_article
from tiltyard.league.community.composing import compose
from tiltyard.league.community.forms import ArticleForm
from tiltyard.league.community.models import Article

ARTICLES_PER_PAGE = 10


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    articles = Article.objects.visible_to(request.user, timezone.now()).select_related("author")
    page = Paginator(articles, ARTICLES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "community/blog.html", {"page": page})


@require_safe
def article(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Article.objects.visible_to(request.user, timezone.now()), slug=slug)
    return render(request, "community/article.html", {"article": found})


@organisers_only
def write(request: SignedIn, slug: str | None = None) -> HttpResponse:
    found = get_object_or_404(Article, slug=slug) if slug else Article()

    def save(**values: Any) -> Article:
        save_article(request.user, found, now=timezone.now(), **values)
        return found

    initial = {"title": found.title, "body": found.body, "published": bool(found.published_at or not slug)}
    heading = "Edit the article" if slug else "Write an article"
    return compose(request, ArticleForm, save, heading=heading, button="Save", initial=initial)


class NewsFeed(Feed):  # type: ignore[type-arg]
    feed_type = Atom1Feed
    link = reverse_lazy("community:blog")

    def title(self) -> str:
        return f"{settings.SITE.site_name} news"

    def items(self) -> QuerySet[Article]:
        return Article.objects.published(timezone.now())[:ARTICLES_PER_PAGE]

    def item_description(self, item: Article) -> str:
        return item.html

    def item_pubdate(self, item: Article) -> datetime | None:
        return item.published_at
