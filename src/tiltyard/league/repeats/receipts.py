"""Claiming a request, and keeping its answer for when it comes again."""

import base64
import json
import time
from datetime import datetime, timedelta

from cryptography.fernet import Fernet
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone

from tiltyard.league import database
from tiltyard.league.repeats.models import Receipt
from tiltyard.league.repeats.recognising import Sending

FORMS_LAST, KEYS_LAST = timedelta(hours=1), timedelta(days=1)
# With no answer by then, the process that had it has died.
_ABANDONED_AFTER = timedelta(minutes=5)
_PATIENCE_S, _POLL_S = 30, 0.05


def claim(sending: Sending, arrived_at: datetime) -> Receipt | None:
    """None if this is the first. Otherwise the first's receipt, with its answer if that came in time."""
    fields = {"digest": sending.digest, "is_form": sending.is_form, "user_id": sending.user_id}
    expired(timezone.now()).filter(key=sending.key).delete()
    if sending.is_form and sending.user_id:
        # Whoever joins, leaves, and then goes back and joins, means it. A click that was only slow does not.
        done = Receipt.objects.filter(user_id=sending.user_id, is_form=True).exclude(answer="")
        newest = done.filter(created_at__lt=arrived_at).order_by("-created_at").values("created_at")[:1]
        done.filter(key=sending.key, created_at__lt=newest).delete()
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        receipt, is_first = Receipt.objects.get_or_create(key=sending.key, defaults=fields)
        if is_first:
            return None
        if receipt.answer or receipt.digest != sending.digest or time.monotonic() > deadline:
            return receipt
        database.release()
        time.sleep(_POLL_S)


def release(sending: Sending) -> None:
    """For a request that changed nothing, and so may be tried again."""
    Receipt.objects.filter(key=sending.key).delete()


def keep(sending: Sending, response: HttpResponse) -> None:
    answer = {
        "status": response.status_code,
        "headers": {name: value for name, value in response.items() if name != "Content-Length"},
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "content": response.content.decode("latin-1"),
    }
    sealed = _cipher(sending).encrypt(json.dumps(answer).encode()).decode()
    Receipt.objects.filter(key=sending.key).update(answer=sealed)


def first_answer(sending: Sending, receipt: Receipt) -> HttpResponse:
    answer = json.loads(_cipher(sending).decrypt(receipt.answer))
    response = HttpResponse(
        answer["content"].encode("latin-1"), status=answer["status"], headers=answer["headers"]
    )
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    response["Idempotent-Replayed"] = "true"
    return response


def expired(now: datetime) -> QuerySet[Receipt]:
    return Receipt.objects.filter(
        Q(created_at__lt=now - KEYS_LAST)
        | Q(created_at__lt=now - FORMS_LAST, is_form=True)
        | Q(created_at__lt=now - _ABANDONED_AFTER, answer="")
    )


def _cipher(sending: Sending) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(sending.secret))
