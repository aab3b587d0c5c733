from html.parser import HTMLParser
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from tests.league.factories import make_user
from tiltyard.league.community import forum, forum_views, listeners, markdown
from tiltyard.league.community.forms import PostForm
from tiltyard.league.community.markdown import to_html
from tiltyard.league.community.models import LONGEST_POST, Article, Category, Post, Topic

FRAGMENTS = [
    "<script>", "<img src=x onerror=y>", "[a](", "![a](", "javascript:x", "JaVa&#x53;cript:x",
    "data:text/html,x",
    "https://e.org", ")", '"', "<", ">", "`", "```x y=z", "\n", "|a|\n|:-:|\n", " onclick=x", "[r]: ", "[r]",
]  # fmt: skip


@pytest.fixture
def topic(db):
    category = Category.objects.create(slug="tests", name="Tests")
    return forum.start_topic(make_user("ada"), category, "A question", "The first post", timezone.now())


@pytest.fixture
def signed_in(client, db):
    def sign_in(user=None, **kind):
        user = user or make_user(**kind)
        client.force_login(user)
        return user

    return sign_in


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_markdown_yields_nothing_that_runs_or_loads(text):
    class Inspector(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img")
            assert {name for name, _ in attributes} <= {"href", "rel", "title"}
            assert not dict(attributes).get("href", "").lower().startswith(("javascript:", "data:"))

    Inspector().feed(to_html(text))


def test_markdown_is_rendered_and_html_is_shown_as_typed():
    assert to_html("**a** <b>") == "<p><strong>a</strong> &lt;b&gt;</p>\n"


def test_a_short_post_cannot_swell_into_a_huge_page():
    references = f"[r]: https://e.org/{'x' * 1000}\n\n" + "[r] " * 100
    assert len(to_html(references)) < 2 * len(references)
    ragged_table = "|a" * 100 + "\n" + "|-" * 100 + "\n" + "a\n" * 200
    assert "too large once formatted" in PostForm({"body": ragged_table}).errors["body"][0]


def test_a_reply_leads_to_its_place_on_the_last_page(client, topic, signed_in, monkeypatch):
    monkeypatch.setattr(forum_views, "POSTS_PER_PAGE", 1)
    signed_in()
    response = client.post(f"/forum/topics/{topic.pk}/reply/", {"body": "An *answer*"}, follow=True)
    assert "An <em>answer</em>" in response.text
    assert response.context["page"].number == 2
    assert Topic.objects.get().replies == 1


@pytest.mark.parametrize(
    ("title", "body", "complaint"),
    [
        (" ", "kept", "Give it a title"),
        ("kept", " \r\n", "Write something"),
        ("kept", "x" * (LONGEST_POST + 1), "at most"),
    ],
    ids=["no title", "no body", "too long"],
)
def test_a_bad_topic_is_answered_in_place_and_its_text_kept(client, topic, signed_in, title, body, complaint):
    signed_in()
    page = client.post("/forum/categories/tests/new/", {"title": title, "body": body}).text
    assert complaint in page and "kept" in page
    assert Topic.objects.count() == 1


def test_a_preview_saves_nothing(client, topic, signed_in):
    signed_in()
    page = client.post(f"/forum/topics/{topic.pk}/reply/", {"body": "`x`", "preview": ""}).text
    assert "<code>x</code>" in page
    assert Post.objects.count() == 1


def test_posting_too_fast_keeps_the_text(client, topic, signed_in, monkeypatch):
    monkeypatch.setattr(forum, "POSTS_PER_10_MINUTES", 1)
    signed_in(topic.author)
    response = client.post(f"/forum/topics/{topic.pk}/reply/", {"body": "Long labour"})
    assert response.status_code == 429
    assert "Too many posts" in response.text and "Long labour" in response.text


def test_guests_the_muted_and_anyone_in_a_locked_topic_cannot_reply(client, topic, signed_in):
    def status(user):
        signed_in(user)
        return client.post(f"/forum/topics/{topic.pk}/reply/", {"body": "x"}).status_code

    organiser, other = signed_in(organiser=True), make_user()
    client.post(f"/forum/posts/{topic.posts.get().pk}/moderate/", {"action": "mute"})
    assert [status(user) for user in (make_user(guest=True), topic.author, other)] == [403, 403, 302]
    signed_in(organiser)
    client.post(f"/forum/topics/{topic.pk}/moderate/", {"locked": "on"})
    assert [status(user) for user in (other, organiser)] == [403, 302]


def test_a_reported_post_waits_for_an_organiser_who_hides_it(client, topic, signed_in):
    post = topic.posts.get()
    signed_in()
    client.post(f"/forum/posts/{post.pk}/report/")
    signed_in(organiser=True)
    assert "The first post" in client.get("/forum/reports/").text
    client.post(f"/forum/posts/{post.pk}/moderate/", {"action": "hide"})
    assert "The first post" not in client.get("/forum/reports/").text

    signed_in(topic.author)
    assert "The first post" not in client.get(topic.get_absolute_url()).text
    assert client.get(f"/api/forum/topics/{topic.pk}/posts").json() == []
    assert client.post(f"/forum/posts/{post.pk}/edit/", {"body": "Back again"}).status_code == 403


def test_a_hidden_topic_is_nowhere_for_readers(client, topic):
    forum.switch(make_user(organiser=True), topic, "hidden", True)
    for path in ("/", "/forum/", "/forum/categories/tests/", "/api/forum/categories/tests/topics"):
        assert "A question" not in client.get(path).text
    assert client.get(topic.get_absolute_url()).status_code == 404


def test_deleting_an_account_erases_its_posts_and_leaves_the_replies(client, topic):
    ada, now = topic.author, timezone.now()
    forum.reply(make_user(), topic, "An answer", now)
    alone = forum.start_topic(ada, topic.category, "Unanswered", "Anyone?", now)
    forum.reply(ada, alone, "Hello?", now)
    assert len(listeners.export_posts(ada)["forum_posts"]) == 3

    listeners.delete_posts(ada)
    assert list(Topic.objects.all()) == [topic]
    assert list(topic.posts.values_list("body", flat=True)) == ["", "An answer"]


def test_an_article_is_private_until_published_and_keeps_its_address(client, signed_in):
    organiser = signed_in(organiser=True)
    for _ in range(2):
        client.post("/news/write/", {"title": "Big news", "body": "It is *on*."})
    assert sorted(Article.objects.values_list("slug", flat=True)) == ["big-news", "big-news-2"]

    def public():
        client.logout()
        return [
            "It is" in client.get(path).text
            for path in ("/news/articles/big-news/", "/news/", "/news.atom", "/api/news")
        ]

    assert not any(public())
    signed_in(organiser)
    client.post("/news/articles/big-news/edit/", {"title": "Bigger", "body": "It is on.", "published": "on"})
    assert all(public())


def test_tangled_markdown_is_refused_and_long_prose_is_not():
    assert "fewer brackets" in PostForm({"body": "[*" * 9990}).errors["body"][0]
    assert PostForm({"body": "- A [link](https://e.org), **bold** and `code`.\n" * 400}).is_valid()


def test_reading_renders_nothing(client, topic, monkeypatch):
    forum.edit(topic.author, topic.posts.get(), "Now *edited*", timezone.now())
    Article.objects.create(slug="a", title="A", body="Some *news*", published_at=timezone.now())
    monkeypatch.setattr(markdown, "_parser", None)
    assert "Now <em>edited</em>" in client.get(topic.get_absolute_url()).text
    assert "Some <em>news</em>" in client.get("/news/articles/a/").text
    assert "Some news" in client.get("/news/").text


def test_stored_posts_are_rendered_by_the_upgrade_and_a_tangled_one_is_shown_as_typed(topic):
    tangled = "<b>" + "[*" * 9990
    Post.objects.bulk_create([Post(topic=topic, body="*old*"), Post(topic=topic, body=tangled)])
    import_module("tiltyard.league.community.migrations.0003_rendered").render_stored(apps, None)
    _, old, quoted = topic.posts.all()
    assert (old.html, quoted.body) == ("<p><em>old</em></p>\n", tangled)
    assert quoted.html == f"<pre>&lt;b&gt;{tangled[3:]}</pre>"
