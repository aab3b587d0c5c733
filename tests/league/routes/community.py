from django.utils import timezone

from tests.league.routes import ORGANISERS, PUBLIC, SIGN_IN, USERS, USERS_REDIRECTED, Route
from tiltyard.league.community import forum
from tiltyard.league.community.models import Article, Category

TEXT = {"title": "A title", "body": "Some text"}
AUTHOR = (SIGN_IN, 403, 302, 403)
MODERATORS = (SIGN_IN, 403, 403, 302)
UNPUBLISHED = (404, 404, 404, 200)
API_WRITERS = (401, 201, 201, 201)


def prepare(w):
    now = timezone.now()
    category = Category.objects.create(slug="open", name="Open")
    Category.objects.create(slug="notices", name="Notices", organisers_only=True)
    w.topic, w.hidden = (forum.start_topic(w.owner, category, now=now, **TEXT) for _ in range(2))
    w.post, w.hidden_post = w.topic.posts.get(), w.hidden.posts.get()
    forum.switch(w.organiser, w.hidden, "hidden", True)
    Article.objects.create(slug="out", published_at=now, **TEXT)
    Article.objects.create(slug="draft", **TEXT)


ROUTES = [
    Route("/forum/", PUBLIC),
    Route("/forum/reports/", ORGANISERS),
    Route("/forum/categories/open/", PUBLIC),
    Route("/forum/categories/open/new/", USERS),
    Route("/forum/categories/open/new/", USERS_REDIRECTED, method="POST", data=TEXT),
    Route("/forum/categories/notices/new/", MODERATORS, method="POST", data=TEXT),
    Route("/forum/topics/{w.topic.pk}/", PUBLIC),
    Route("/forum/topics/{w.hidden.pk}/", UNPUBLISHED),
    Route("/forum/topics/{w.topic.pk}/reply/", USERS_REDIRECTED, method="POST", data=TEXT),
    Route("/forum/topics/{w.hidden.pk}/reply/", (SIGN_IN, 404, 404, 302), method="POST", data=TEXT),
    Route("/forum/topics/{w.topic.pk}/moderate/", MODERATORS, method="POST", data={"locked": "on"}),
    Route("/forum/posts/{w.post.pk}/", (302, 302, 302, 302)),
    Route("/forum/posts/{w.hidden_post.pk}/edit/", (SIGN_IN, 404, 404, 403)),
    Route("/forum/posts/{w.post.pk}/edit/", AUTHOR, method="POST", data=TEXT),
    Route("/forum/posts/{w.post.pk}/delete/", AUTHOR, method="POST"),
    Route("/forum/posts/{w.post.pk}/report/", USERS_REDIRECTED, method="POST"),
    Route("/forum/posts/{w.post.pk}/moderate/", MODERATORS, method="POST", data={"action": "hide"}),
    Route("/news/", PUBLIC),
    Route("/news.atom", PUBLIC),
    Route("/news/articles/out/", PUBLIC),
    Route("/news/articles/draft/", UNPUBLISHED),
    Route("/news/articles/out/edit/", MODERATORS, method="POST", data=TEXT),
    Route("/news/write/", ORGANISERS),
    Route("/api/news", PUBLIC),
    Route("/api/forum/categories", PUBLIC),
    Route("/api/forum/categories/open/topics", PUBLIC),
    Route("/api/forum/categories/open/topics", API_WRITERS, method="POST", json=TEXT),
    Route("/api/forum/categories/notices/topics", (401, 403, 403, 201), method="POST", json=TEXT),
    Route("/api/forum/topics/{w.topic.pk}/posts", PUBLIC),
    Route("/api/forum/topics/{w.hidden.pk}/posts", (404, 404, 404, 404)),
    Route("/api/forum/topics/{w.topic.pk}/posts", API_WRITERS, method="POST", json=TEXT),
]
