"""Writing a competition's file, new or amended: as a form or as text, with a preview of what it gives."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.text import slugify

from tiltyard.competitions.amending import describe_changes
from tiltyard.competitions.model import Plan
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.events import forms, organising, references, terms
from tiltyard.league.events.models import Event
from tiltyard.league.events.pages.common import find_own_event, form_page, show, succeeds, user_of
from tiltyard.league.events.plan_form import PRESETS, PlanForm, start_from
from tiltyard.league.watch import parameters


@login_required
@form_page
def create(request: HttpRequest) -> HttpResponse:
    user, now = user_of(request), timezone.now()
    organising.require_organiser(user)
    preset = parameters.choice(request, "preset", PRESETS) or next(iter(PRESETS))
    editor = _Editor(request, None, forms.CreateForm, text=start_from(preset, now))
    made: list[Event] = []

    def save(text: str, values: dict[str, Any]) -> None:
        slug = values["slug"] or slugify(organising.check_file(text, now).name).replace("_", "-")[:60]
        made.append(organising.create_event(user, slug, text, now, password=values["password"]))

    if editor.saves(save):
        return redirect("events:manage", made[0].slug)
    context = editor.context() | {"presets": PRESETS, "preset": preset}
    return render(request, "events/preview.html" if editor.is_typing else "events/create.html", context)


@login_required
@form_page
def amend(request: HttpRequest, slug: str) -> HttpResponse:
    event, user, now = find_own_event(request, slug), user_of(request), timezone.now()
    editor = _Editor(request, event, forms.AmendForm, text=event.source, base=event.file_digest)
    if editor.saves(lambda text, v: organising.amend(event, user, text, v["note"], now, base=v["base"])):
        return redirect(event)
    return show(request, event, "preview" if editor.is_typing else "amend", **editor.context())


class _Editor:
    """The page shows the form or the text. With the form, the text that it began from travels hidden."""

    def __init__(
        self, request: HttpRequest, event: Event | None, form_class: type[forms.FileForm], **initial: str
    ) -> None:
        self._event, self._posted, self._now = event, request.POST, timezone.now()
        self.is_typing = "HX-Request" in request.headers
        is_posted = request.method == "POST"
        self._form = form_class(request.POST if is_posted else None, initial=initial)
        self._text = request.POST.get("text", initial["text"]).replace("\r\n", "\n")
        self._questions: PlanForm | None = None
        self._ask(request.POST if is_posted else None, wanted=not is_posted or "as_form" in request.POST)
        if self._questions and self._questions.is_valid():
            self._text = self._questions.text()
        if (view := request.POST.get("view")) and not self._has_errors():
            self._questions, data = None, request.POST.copy()
            data["text"] = self._text
            self._form = form_class(data)
            self._ask(None, wanted=view == "form")

    def saves(self, save: Callable[[str, dict[str, Any]], object]) -> bool:
        is_asked = not (self.is_typing or "check" in self._posted or "view" in self._posted)
        return is_asked and not self._has_errors() and succeeds(self._form, lambda v: save(self._text, v))

    def context(self) -> dict[str, Any]:
        context = {"form": self._form, "questions": self._questions}
        if self._form.non_field_errors():
            return context
        unanswered = [
            field for form in (self._questions, self._form) if form for field in form if field.errors
        ]
        if unanswered:
            return context | {"problem": " ".join(f"{each.label}: {each.errors[0]}" for each in unanswered)}
        try:
            return context | self._preview(organising.check_file(self._text, self._now, self._event))
        except (InputError, RefusedError) as error:
            return context | {"problem": str(error)}

    def _ask(self, answers: Any, *, wanted: bool) -> None:
        """A file that cannot be read has no form, and the preview says why."""
        if wanted:
            try:
                plan = organising.read_file(self._text, self._now, self._event)
            except InputError:
                return
            self._questions = PlanForm(self._text, plan, answers)

    def _has_errors(self) -> bool:
        return bool(self._form.errors or (self._questions and self._questions.errors))

    def _preview(self, plan: Plan) -> dict[str, Any]:
        event, values = self._event, getattr(self._form, "cleaned_data", {})
        if event:
            organising.require_base(event, values.get("base"))
        ready = references.ready(event) if event else {}
        return {
            "schedule": terms.schedule(plan),
            "forecast": organising.forecast_for(plan, self._now, values.get("entrants")),
            "changes": describe_changes(event.plan, plan) if event else [],
            "to_upload": [name for name in references.named_in(plan) if name not in ready],
        }
