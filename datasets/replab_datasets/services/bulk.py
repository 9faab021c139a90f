"""Many rows in one statement. `bulk_create` spends most of its time building model instances and SQL."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import connection, models


def batches[T](items: Sequence[T], size: int) -> Iterator[list[T]]:
    for start in range(0, len(items), size):
        yield list(items[start : start + size])


def batches_with_pauses[T](items: Sequence[T], size: int) -> Iterator[list[T]]:
    """For batches with a transaction each.

    SQLite keeps no queue of writers: each retries after up to 0.1 s, so it takes a pause to let them in.
    """
    for place, batch in enumerate(batches(items, size)):
        if place and connection.vendor == "sqlite":
            time.sleep(0.11)
        yield batch


def insert_rows(
    model: type[models.Model],
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    skip_existing: bool = False,
) -> None:
    """Each row has a plain value for each of the fields `names`. The other fields get their defaults."""
    given = _fields(model, names)
    others = [field for field in model._meta.concrete_fields if field not in given and not field.primary_key]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
    columns = [_quoted(field.column) for field in (*given, *others)]
    sql = f"INSERT INTO {_quoted(model._meta.db_table)} ({', '.join(columns)})"
    sql += f" VALUES ({', '.join(['%s'] * len(columns))})"
    if skip_existing:
        sql += " ON CONFLICT DO NOTHING"
    with connection.cursor() as cursor:
        cursor.executemany(sql, [row + defaults for row in _adapted(given, rows)])


def update_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row has a plain value for each of the fields `names`, and then its id."""
    fields = _fields(model, names)
    changes = ", ".join(f"{_quoted(field.column)} = %s" for field in fields)
    with connection.cursor() as cursor:
        sql = f"UPDATE {_quoted(model._meta.db_table)} SET {changes} WHERE id = %s"
        cursor.executemany(sql, list(_adapted(fields, rows)))


def _fields(model: type[models.Model], names: Sequence[str]) -> list[models.Field]:
    by_name = {field.name: field for field in model._meta.concrete_fields}
    return [by_name[name] for name in names]


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(str(name))


def _adapted(fields: Sequence[models.Field], rows: Iterable[Sequence[Any]]) -> Iterator[list[Any]]:
    json_places = [place for place, field in enumerate(fields) if isinstance(field, models.JSONField)]
    adapt = connection.ops.adapt_json_value
    for row in map(list, rows):
        for place in json_places:
            if row[place] is not None:
                row[place] = adapt(row[place], None)
        yield row
