"""Statements that are built once do what the ORM's do."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from django.forms import model_to_dict
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.league.factories import make_game
from tiltyard.league import statements
from tiltyard.league.jobs.models import Job
from tiltyard.league.play.models import Seat

pytestmark = pytest.mark.django_db
TEXT = st.text("a%s'\"\\é?{}", max_size=6)
MOMENTS = st.datetimes(datetime(1901, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC))
FIELDS = st.fixed_dictionaries(
    {
        "key": TEXT,
        "arguments": st.lists(TEXT | st.integers(-9, 9) | st.none(), max_size=3),
        "priority": st.integers(0, 2),
        "min_speed": st.floats(0, 9),
        "due_at": MOMENTS,
        "started_at": st.none() | MOMENTS,
    }
)


def due_by(moment, key, *, order):
    return Job.objects.filter(due_at__lte=moment + timedelta(seconds=2)).exclude(key=key).order_by(order)


compiled_due_by = statements.compiled(due_by)


@settings(max_examples=25)
@given(st.lists(FIELDS, min_size=1, max_size=4), FIELDS, st.sampled_from(["pk", "-pk"]))
def test_what_is_written_and_read_is_what_the_orm_sees(rows, changes, order):
    with transaction.atomic():
        statements.insert([Job(**row) for row in rows])
        assert list(Job.objects.order_by("pk").values(*changes)) == rows
        first = Job.objects.earliest("pk")
        assert statements.update(Job, {"id": first.pk, "key": first.key + "?"}, **changes) == 0
        assert statements.update(Job, {"id": first.pk, "key": first.key}, **changes) == 1
        assert list(Job.objects.order_by("pk").values(*changes)) == [changes, *rows[1:]]
        values = changes["due_at"], rows[-1]["key"]
        found, expected = (map(model_to_dict, ask(*values, order=order)) for ask in (compiled_due_by, due_by))
        assert list(found) == list(expected)
        unstarted = Job.objects.filter(started_at=None).count()
        assert statements.update(Job, {"started_at": None}, owner="nobody") == unstarted
        others = list(Job.objects.exclude(priority=1).order_by("pk"))
        assert statements.delete(Job, priority=1) == len(rows) - len(others)
        assert list(Job.objects.order_by("pk")) == others
        transaction.set_rollback(True)


def test_a_query_is_built_once_and_brings_its_related_rows(django_assert_num_queries):
    games, built = [make_game(), make_game()], []

    @statements.compiled
    def seats(game_id):
        built.append(game_id)
        return Seat.objects.filter(game=game_id).select_related("version__entry", "game").order_by("pk")

    for game in games:
        expected = [(seat.version.manifest, seat.entry.rating, game.created_at) for seat in game.seats.all()]
        with django_assert_num_queries(1):
            found = [
                (it.version.manifest, it.version.entry.rating, it.game.created_at) for it in seats(game.pk)
            ]
        assert found == expected
    assert len(built) == 1
