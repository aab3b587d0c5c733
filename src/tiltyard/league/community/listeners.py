from typing import Any

from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.community import forum


@hooks.exporting_account.register
def export_posts(user: User) -> dict[str, Any]:
    posts = user.posts.exclude(body="").select_related("topic")
    return {
        "forum_posts": [
            {"topic": post.topic.title, "body": post.body, "created_at": post.created_at.isoformat()}
            for post in posts
        ]
    }


@hooks.deleting_account.register
def delete_posts(user: User) -> None:
    for post in user.posts.exclude(body=""):
        forum.delete(user, post)
