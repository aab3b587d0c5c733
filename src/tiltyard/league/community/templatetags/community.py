from django import template
from django.db.models import QuerySet
from django.utils import timezone

from tiltyard.league.community.models import Article, Topic

register = template.Library()


@register.simple_tag
def latest_articles(count: int) -> QuerySet[Article]:
    return Article.objects.published(timezone.now())[:count]


@register.simple_tag
def latest_topics(count: int) -> QuerySet[Topic]:
    return Topic.objects.filter(hidden=False).order_by("-last_post_at")[:count]
