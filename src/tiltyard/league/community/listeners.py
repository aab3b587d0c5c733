from typing import Any

from tiltyard.league.accounts import hooks
from tiltyard.league.accounts.inbox import notices_about
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.personal_data import forget_admin_history
from tiltyard.league.community import forum
from tiltyard.league.community.models import Article, Topic


@hooks.exporting_account.register
def export_posts(user: User) -> dict[str, Any]:
    posts = user.posts.exclude(body="").select_related("topic")
    return {
        "forum_posts": [
            {"topic": post.topic.title, "body": post.body, "created_at": post.created_at.isoformat()}
            for post in posts
        ],
        "forum_topics": list(user.topics.values_list("title", flat=True)),
        "articles": list(Article.objects.filter(author=user).values("title", "body", "published_at")),
    }


@hooks.deleting_account.register
def delete_posts(user: User) -> None:
    """Others' replies stay, under a title that is no longer this person's."""
    topics = list(user.topics.all())
    notices_about(*topics).delete()
    forget_admin_history(Topic, [topic.pk for topic in topics])
    for post in user.posts.exclude(body=""):
        forum.delete(user, post)
    user.topics.update(title="Deleted topic")
