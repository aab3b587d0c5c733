"""Every refusal is {"detail": "a sentence"}."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.league.accounts.limits import TooFastError
from tiltyard.league.entries.caps import NoRoomError, TooLargeError

Form = TypeVar("Form", bound=forms.BaseForm)

_MOST_PROBLEMS = 5


def refusal(status: int, detail: str, **headers: str) -> HttpResponse:
    return JsonResponse({"detail": detail}, status=status, headers=headers)


def checked(form_class: type[Form], body: Schema, **options: Any) -> Form:
    """Puts a request through the page's own form, so that the two accept the same things."""
    form = form_class(body.dict(), **options)
    if not form.is_valid():
        problems = [
            ("" if field == NON_FIELD_ERRORS else f"{field}: ") + " ".join(map(str, errors))
            for field, errors in form.errors.items()
        ]
        raise HttpError(422, " ".join(problems))
    return form


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return refusal(404, "There is no such route. /api/openapi.json lists them.")


def _invalid(error: ValidationError) -> HttpResponse:
    # A location is the source, a body's name, the field, and then the member of a union.
    problems = [f"{problem['loc'][:3][-1]}: {problem['msg']}." for problem in error.errors[:_MOST_PROBLEMS]]
    return refusal(422, " ".join(problems))


_ANSWERS: dict[type[Exception], Callable[[Any], HttpResponse]] = {
    InputError: lambda error: refusal(400, str(error)),
    RefusedError: lambda error: refusal(409, str(error)),
    TooLargeError: lambda error: refusal(413, str(error)),
    NoRoomError: lambda error: refusal(507, str(error)),
    PermissionDenied: lambda error: refusal(403, str(error) or "That is not yours to do."),
    Http404: lambda _: refusal(404, "That does not exist, or is not yours to see."),
    ValidationError: _invalid,
    TooFastError: lambda error: refusal(429, str(error), **{"Retry-After": str(error.wait_s)}),
    PlatformFault: lambda _: refusal(503, "The site has a problem of its own. Try again in a minute."),
    AuthenticationError: lambda _: refusal(
        401, "Send a personal token, as “Authorization: Bearer TOKEN”.", **{"WWW-Authenticate": "Bearer"}
    ),
}


def answer_errors(api: NinjaAPI) -> None:
    def add(kind: type[Exception]) -> None:
        api.add_exception_handler(kind, lambda _, error: _ANSWERS[kind](error))

    for kind in _ANSWERS:
        add(kind)
