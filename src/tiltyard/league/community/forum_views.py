from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Count, Exists, Max, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from tiltyard.league.accounts.access import SignedIn, organisers_only, signed_in
from tiltyard.league.community import forum
from tiltyard.league.community.composing import compose
from tiltyard.league.community.forms import PostForm, TopicForm
from tiltyard.league.community.models import Category, Mute, Post, Topic

TOPICS_PER_PAGE = 30
POSTS_PER_PAGE = 20


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    shown = Q(topics__hidden=False)
    categories = Category.objects.annotate(
        topic_count=Count("topics", filter=shown), last_post_at=Max("topics__last_post_at", filter=shown)
    ).order_by("position", "pk")
    recent = Topic.objects.filter(hidden=False).select_related("author").order_by("-last_post_at")[:8]
    reported = Post.objects.filter(reports__isnull=False).distinct().count() if request.user.is_staff else 0
    return render(
        request, "community/forum.html", {"categories": categories, "topics": recent, "reported": reported}
    )


@require_safe
def category(request: HttpRequest, slug: str) -> HttpResponse:
    found = get_object_or_404(Category, slug=slug)
    topics = Topic.objects.visible_to(request.user).filter(category=found).select_related("author")
    context = {
        "category": found,
        "page": Paginator(topics, TOPICS_PER_PAGE).get_page(request.GET.get("page")),
        "refusal": forum.why_not_write(request.user, found),
    }
    return render(request, "community/category.html", context)


@require_safe
def topic(request: HttpRequest, pk: int) -> HttpResponse:
    found = _topic(request, pk)
    posts = found.posts.select_related("author").annotate(
        author_muted=Exists(Mute.objects.filter(user=OuterRef("author")))
    )
    context = {
        "topic": found,
        "page": Paginator(posts, POSTS_PER_PAGE).get_page(request.GET.get("page")),
        "refusal": forum.why_not_write(request.user, found),
        "form": PostForm(),
    }
    return render(request, "community/topic.html", context)


@require_safe
def post(request: HttpRequest, pk: int) -> HttpResponse:
    """A post's lasting address, whichever page it is on."""
    found = _post(request, pk)
    page = found.topic.posts.filter(pk__lt=pk).count() // POSTS_PER_PAGE + 1
    return redirect(f"{found.topic.get_absolute_url()}?page={page}#post-{pk}")


@signed_in
def new_topic(request: SignedIn, slug: str) -> HttpResponse:
    user, found = request.user, get_object_or_404(Category, slug=slug)
    forum.require_writer(user, found)

    def save(title: str, body: str) -> Topic:
        return forum.start_topic(user, found, title, body, timezone.now())

    return compose(request, TopicForm, save, heading=f"New topic in {found}", button="Start the topic")


@signed_in
def reply(request: SignedIn, pk: int) -> HttpResponse:
    user, found = request.user, _topic(request, pk)
    forum.require_writer(user, found)

    def save(body: str) -> Post:
        return forum.reply(user, found, body, timezone.now())

    return compose(request, PostForm, save, heading=f"Reply to “{found}”", button="Reply")


@signed_in
def edit(request: SignedIn, pk: int) -> HttpResponse:
    user, found = request.user, _post(request, pk)
    forum.require_editor(user, found)

    def save(body: str) -> Post:
        forum.edit(user, found, body, timezone.now())
        return found

    return compose(
        request, PostForm, save, heading="Edit your post", button="Save", initial={"body": found.body}
    )


@require_POST
@signed_in
def delete(request: SignedIn, pk: int) -> HttpResponse:
    found = _post(request, pk)
    forum.delete(request.user, found)
    messages.success(request, "Your post is deleted.")
    return redirect(found if found.topic.pk else found.topic.category)


@require_POST
@signed_in
def report(request: SignedIn, pk: int) -> HttpResponse:
    found = _post(request, pk)
    forum.report(request.user, found)
    messages.success(request, "Thank you. The organisers will look at that post.")
    return redirect(found)


@require_safe
@organisers_only
def reports(request: SignedIn) -> HttpResponse:
    posts = Post.objects.annotate(report_count=Count("reports")).filter(report_count__gt=0)
    page = Paginator(posts.select_related("author", "topic").order_by("pk"), POSTS_PER_PAGE)
    return render(request, "community/reports.html", {"page": page.get_page(request.GET.get("page"))})


@require_POST
@organisers_only
def moderate_post(request: SignedIn, pk: int) -> HttpResponse:
    found, action = _post(request, pk), request.POST.get("action")
    if action in ("hide", "show"):
        forum.rule_on(request.user, found, hidden=action == "hide")
    elif action in ("mute", "unmute") and found.author:
        forum.set_muted(request.user, found.author, action == "mute")
    else:
        raise BadRequest
    return redirect("community:reports" if "queue" in request.POST else found)


@require_POST
@organisers_only
def moderate_topic(request: SignedIn, pk: int) -> HttpResponse:
    found = _topic(request, pk)
    for name in forum.TOPIC_SWITCHES:
        if name in request.POST:
            forum.switch(request.user, found, name, request.POST[name] == "on")
    return redirect(found)


def _topic(request: HttpRequest, pk: int) -> Topic:
    return get_object_or_404(Topic.objects.visible_to(request.user).select_related("category"), pk=pk)


def _post(request: HttpRequest, pk: int) -> Post:
    posts = Post.objects.filter(topic__in=Topic.objects.visible_to(request.user))
    return get_object_or_404(posts.select_related("topic__category"), pk=pk)
