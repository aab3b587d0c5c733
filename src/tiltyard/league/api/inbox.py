"""Your notices."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from tiltyard.league.accounts.inbox import mark_read
from tiltyard.league.accounts.models import Delivery
from tiltyard.league.api.auth import caller
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset

router = Router(tags=["Inbox"])


class NoticeOut(Schema):
    id: int
    subject: str = Field(alias="notice.subject")
    text: str = Field(alias="notice.text")
    path: str = Field(alias="notice.path", description="The page on which to act, or to read more")
    created_at: datetime = Field(alias="notice.created_at")
    is_read: bool


@router.get("/inbox", response=list[NoticeOut], summary="Your notices, newest first")
def notices(
    request: HttpRequest, unread: bool = False, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> QuerySet[Delivery]:
    own = caller(request).inbox.select_related("notice")
    return (own.filter(is_read=False) if unread else own)[offset : offset + limit]


@router.post("/inbox/{id}/read", response={204: None}, summary="Mark a notice, and all older ones, as read")
def read(request: HttpRequest, id: Id) -> Status[None]:
    mark_read(caller(request), up_to=id)
    return Status(204, None)
