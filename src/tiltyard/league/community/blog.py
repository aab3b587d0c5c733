"""Writing the news."""

import itertools
from datetime import datetime

from django.db import transaction
from django.utils.text import slugify

from tiltyard.league.accounts.models import User
from tiltyard.league.community.forum import require_organiser
from tiltyard.league.community.models import LONGEST_TITLE, Article


@transaction.atomic
def save_article(
    user: User, article: Article, *, title: str, body: str, published: bool, now: datetime
) -> None:
    """Its address and date stay as they first were, so that links to it keep working."""
    require_organiser(user)
    if article.pk is None:
        article.slug, article.author = _free_slug(title), user
    article.title, article.body = title, body
    article.published_at = (article.published_at or now) if published else None
    article.save()


def _free_slug(title: str) -> str:
    stem = slugify(title)[:LONGEST_TITLE] or "news"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(slug for slug in candidates if not Article.objects.filter(slug=slug).exists())
