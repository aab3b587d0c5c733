"""Stores a round that has been paired."""

from collections.abc import Iterable, Sequence

from django.db import connection, models

from tiltyard.competitions import state as core
from tiltyard.league.events.models import Fixture, Pairing, Round, Stage


def add_round(stage: Stage, paired: core.Round) -> None:
    add_pairings(stage.rounds.create(number=paired.number, started_at=paired.started_at), paired.pairings)


def add_pairings(row: Round, paired: Sequence[core.Pairing]) -> None:
    """On the boards after those that the round has."""
    last = row.pairings.aggregate(last=models.Max("board", default=0))["last"]
    _insert(
        Pairing(round=row),
        ("board", "first_id", "second_id", "first_version_id", "second_version_id"),
        (
            (
                board,
                each.first,
                each.second,
                each.versions[each.first],
                each.second and each.versions[each.second],
            )
            for board, each in enumerate(paired, last + 1)
        ),
    )
    ids = row.pairings.filter(board__gt=last).order_by("board").values_list("pk", flat=True)
    add_fixtures(
        row.stage.event_id,
        ((pk, game) for pk, each in zip(ids, paired, strict=True) for game in each.fixtures),
    )


def add_fixtures(event_id: int, games: Iterable[tuple[int, core.Fixture]]) -> None:
    """Each with the id of its pairing."""
    _insert(
        Fixture(event_id=event_id),
        ("pairing_id", "white_id", "black_id", "opening", "armageddon"),
        ((pairing, game.white, game.black, game.opening or "", game.armageddon) for pairing, game in games),
    )


def _insert(like: models.Model, columns: Sequence[str], rows: Iterable[tuple[int | str | None, ...]]) -> None:
    """Rows that differ from `like` only in `columns`. For a large round, bulk_create would take a second."""
    shared = {
        str(field.column): field.get_db_prep_save(getattr(like, field.attname), connection)
        for field in like._meta.concrete_fields
        if not (field.primary_key or field.column in columns)
    }
    names = [connection.ops.quote_name(name) for name in (*columns, *shared)]
    statement = (
        f"INSERT INTO {like._meta.db_table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))})"
    )
    values = [(*row, *shared.values()) for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(statement, values)
