"""The database as JSON lines that SQLite and PostgreSQL both read.

Tables are described by the migrations that the database had applied, and not by today's models,
so a later release can load what an earlier one wrote, and then migrate it.
"""

import base64
import datetime
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from tiltyard.faults import InputError
from tiltyard.league.database import is_postgresql

Table = type[models.Model]
Migrations = Sequence[tuple[str, str]]
_BATCH = 500


@contextmanager
def snapshot() -> Iterator[Migrations]:
    """Every read inside sees one moment, and holds up no writer. Yields the migrations of that moment."""
    if is_postgresql():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield applied_migrations()
        return
    # Django's own transactions take the write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield applied_migrations()
        finally:
            cursor.execute("ROLLBACK")


def applied_migrations() -> Migrations:
    return sorted(MigrationLoader(connection).applied_migrations)


def tables_at(migrations: Migrations) -> dict[str, Table]:
    loader = MigrationLoader(None)
    if unknown := [key for key in migrations if key not in loader.graph.nodes]:
        raise InputError(f"This data is from a newer Tiltyard ({'.'.join(unknown[0])}). Upgrade first.")
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {table._meta.db_table: table for table in found if table._meta.managed and not table._meta.proxy}


def write(table: Table, file: IO[bytes]) -> int:
    """The columns' names, then a line for each row. Returns the number of rows."""
    columns = [field.attname for field in table._meta.local_concrete_fields]
    file.write(_line(columns))
    count = 0
    for row in table._base_manager.order_by("pk").values_list(*columns).iterator(_BATCH):
        file.write(_line(row))
        count += 1
    return count


def migrate_to(migrations: Migrations) -> None:
    """Of an empty database. The newest migration of each app brings all that came before it."""
    MigrationExecutor(connection).migrate(list(dict(sorted(migrations)).items()))


@transaction.atomic
def load(files: Iterable[tuple[Table, IO[bytes]]]) -> None:
    """Replaces every row, such as those that migrations made. References are checked at the commit."""
    loaded = []
    with connection.cursor() as cursor:
        for table, file in files:
            name = connection.ops.quote_name(table._meta.db_table)
            by_name = {field.attname: field for field in table._meta.local_concrete_fields}
            fields = [by_name[column] for column in json.loads(file.readline())]
            columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
            insert = f"INSERT INTO {name} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            cursor.execute(f"DELETE FROM {name}")
            while lines := list(islice(file, _BATCH)):
                cursor.executemany(insert, [list(map(_stored, fields, json.loads(line))) for line in lines])
            loaded.append(table)
        for statement in connection.ops.sequence_reset_sql(no_style(), loaded):
            cursor.execute(statement)


def _line(values: Sequence[Any]) -> bytes:
    return json.dumps(values, default=_text, separators=(",", ":"), sort_keys=True).encode() + b"\n"


def _text(value: object) -> str:
    """In the forms that fields' `to_python` reads."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def _stored(field: "models.Field[Any, Any]", value: Any) -> Any:
    if isinstance(field, models.JSONField) and value is None and not field.null:
        return connection.ops.adapt_json_value(None, None)
    return field.get_db_prep_save(None if value is None else field.to_python(value), connection)
