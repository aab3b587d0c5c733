"""The one guard against a request that is sent twice."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib import messages
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from tiltyard.faults import InputError
from tiltyard.league import disk
from tiltyard.league.accounts.models import Tally
from tiltyard.league.repeats import receipts
from tiltyard.league.repeats.models import Receipt
from tiltyard.league.repeats.recognising import Sending, recognise

# Sooner than this it was a double click, which needs no remark.
_DELIBERATE_AFTER = timedelta(seconds=5)
_ALREADY_DONE = "You had already sent that form, so nothing more was done. To do it again, reload its page."
_STILL_BUSY = "The site is still handling the same request, which was sent before. Try again in a minute."
_BOOKKEEPING = "|".join((Tally._meta.db_table, Receipt._meta.db_table))
_WRITE = re.compile(rf'(?:INSERT [A-Z ]*INTO|UPDATE|DELETE FROM) "(?!(?:{_BOOKKEEPING})")')


@dataclass
class _Handling:
    """Notes whether a request changes anything. One that does not, such as a preview, may be sent again."""

    arrived_at: datetime
    claimed: Sending | None = None
    has_effect: bool = False

    def watch(self, execute: Callable[..., Any], sql: str, *details: Any) -> Any:
        result = execute(sql, *details)
        if (
            self.claimed
            and _WRITE.match(sql)
            and (sql.startswith("INSERT") or details[-1]["cursor"].rowcount)
        ):
            transaction.on_commit(self._note_effect)
        return result

    def _note_effect(self) -> None:
        self.has_effect = True


class OnceMiddleware:
    """It stands outside the session's middleware, so that the answer it keeps has its cookies.

    It claims in `process_view`, by which time the user is known and the limit on writes has been applied.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return self.get_response(request)
        request.META[__name__] = handling = _Handling(timezone.now())
        with connection.execute_wrapper(handling.watch):
            response = self.get_response(request)
        if sending := handling.claimed:
            is_done = response.status_code < 400 and (handling.has_effect or not sending.is_form)
            with disk.unless_full():
                if is_done and not response.streaming:
                    receipts.keep(sending, response)
                else:
                    receipts.release(sending)
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        handling = request.META.get(__name__)
        try:
            sending = recognise(request) if handling else None
        except InputError as error:
            return _refusal(request, 400, str(error))
        if sending is None:
            return None
        receipt = receipts.claim(sending, request.META[__name__].arrived_at)
        if receipt is None:
            request.META[__name__].claimed = sending
            return None
        if receipt.digest != sending.digest:
            return _refusal(
                request, 422, "That Idempotency-Key was used for another request. Make a new one."
            )
        if not receipt.answer:
            return _refusal(request, 409, _STILL_BUSY)
        if sending.is_form and timezone.now() - receipt.created_at > _DELIBERATE_AFTER:
            messages.info(request, _ALREADY_DONE)
        return receipts.first_answer(sending, receipt)


def _refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    return render(request, "repeats/busy.html", {"message": message}, status=status)
