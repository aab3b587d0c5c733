"""Statements whose SQL is built once, for what runs for every game.

Django takes several times as long to build a simple statement as the database takes to run it.
These send no signals, and cascade nothing.
"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Expression, Model, QuerySet, Value
from django.db.models.query import get_related_populators

Row = TypeVar("Row")


class _Blank(Expression):
    """Stands for an argument while a query is built, and stays among its parameters."""

    def __init__(self, position: int, example: object) -> None:
        super().__init__(Value(example).output_field)
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Select:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        columns = [column for column, _, _ in self._compiler.select]
        self._converters = self._compiler.get_converters(columns)
        self._model = None if queryset.query.values_select else queryset.model
        if self._model:
            layout = self._compiler.klass_info
            self._names = [columns[index].target.attname for index in layout["select_fields"]]
            # Django's own, for `select_related`. The stubs describe a later release.
            self._related = get_related_populators(layout, self._compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def run(self, values: Sequence[object]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = [
            it.output_field.get_db_prep_value(values[it.position], connection)
            if isinstance(it, _Blank)
            else it
            for it in self._parameters
        ]
        with connection.cursor() as cursor:
            cursor.execute(self._sql, parameters)
            rows = cursor.fetchall()
        return list(map(self._build, self._compiler.apply_converters(rows, self._converters)))

    def _build(self, row: list[Any]) -> Any:
        if self._model is None:
            return tuple(row)
        instance = self._model.from_db(DEFAULT_DB_ALIAS, self._names, row[: len(self._names)])
        for related in self._related:
            related.populate(row, instance)
        return instance


def compiled(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Makes a function that returns a query, of models or a `values_list`, return its rows.

    Positional arguments are values, never None. The function gets an expression in place of each.
    Keyword arguments shape the query, and it is built once for each set of them.
    """
    selects: dict[object, _Select] = {}

    @functools.wraps(build)
    def rows(*values: object, **shape: object) -> list[Row]:
        key = (*map(type, values), *shape.items())
        if key not in selects:
            selects[key] = _Select(build(*(_Blank(*each) for each in enumerate(values)), **shape))
        return selects[key].run(values)

    return rows


def insert(rows: Sequence[Model]) -> None:
    """They are of one model, and are not told their ids."""
    if not rows:
        return
    model = type(rows[0])
    names = [field.attname for field in model._meta.concrete_fields if not field.primary_key]
    blanks = ", ".join([f"({', '.join(['%s'] * len(names))})"] * len(rows))
    values = [(name, getattr(row, name)) for row in rows for name in names]
    columns = ", ".join(_column(model, name) for name in names)
    _write(model, f"INSERT INTO {_table(model)} ({columns}) VALUES {blanks}", values, {})


def save(row: Model, names: Sequence[str]) -> None:
    update(type(row), {"id": row.pk}, **{name: getattr(row, name) for name in names})


def update(model: type[Model], where: Mapping[str, object], **changes: object) -> int:
    """Returns how many rows equalled `where`."""
    settings = ", ".join(f"{_column(model, name)} = %s" for name in changes)
    return _write(model, f"UPDATE {_table(model)} SET {settings}", changes.items(), where)


def delete(model: type[Model], **where: object) -> int:
    return _write(model, f"DELETE FROM {_table(model)}", (), where)


def _table(model: type[Model]) -> str:
    return f'"{model._meta.db_table}"'


def _field(model: type[Model], name: str) -> Any:
    return model._meta.get_field(name)


def _column(model: type[Model], name: str) -> str:
    return f'"{_field(model, name).column}"'


def _write(
    model: type[Model], sql: str, values: Iterable[tuple[str, object]], where: Mapping[str, object]
) -> int:
    if where:
        tests = (
            f"{_column(model, name)} {'IS NULL' if it is None else '= %s'}" for name, it in where.items()
        )
        sql += f" WHERE {' AND '.join(tests)}"
        values = [*values, *((name, it) for name, it in where.items() if it is not None)]
    connection = connections[DEFAULT_DB_ALIAS]
    parameters = [_field(model, name).get_db_prep_save(value, connection) for name, value in values]
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return int(cursor.rowcount)
