"""The page on which a topic, a post or an article is written."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from tiltyard.league.accounts.limits import TooFastError
from tiltyard.league.community.markdown import render_or_quote
from tiltyard.league.community.models import Article, Post, Topic


def compose(
    request: HttpRequest,
    form_class: type[forms.Form],
    save: Callable[..., Topic | Post | Article],
    *,
    heading: str,
    button: str,
    initial: dict[str, Any] | None = None,
) -> HttpResponse:
    """`save` gets the form's values. Whatever goes wrong, the writer's text stays in the form."""
    form = form_class(request.POST if request.method == "POST" else None, initial=initial)
    preview, status = "", 200
    if form.is_valid() and "preview" in request.POST:
        preview = render_or_quote(form.cleaned_data["body"])
    elif form.is_valid():
        try:
            return redirect(save(**form.cleaned_data))
        except TooFastError as error:
            form.add_error(None, str(error))
            status = 429
    context = {"form": form, "heading": heading, "button": button, "preview": preview}
    return render(request, "community/compose.html", context, status=status)
