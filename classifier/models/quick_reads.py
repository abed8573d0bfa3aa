"""The reads that each arriving message needs, which the ORM would take longer to write than to run."""

from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows_of(table: type[M], classifier_id: int, *, order: str = "id") -> list[M]:
    """Give a model's rows in a small table, such as its rules."""
    return _select(table, f"classifier_id = %s ORDER BY {order}", classifier_id)


def row_with(table: type[M], unique_column: str, value: object) -> M | None:
    """Give the row that has this value in a unique column, if there is one."""
    return next(iter(_select(table, f'"{unique_column}" = %s', value)), None)


def _select(table: type[M], condition: str, value: object) -> list[M]:
    query = f"SELECT * FROM {table._meta.db_table} WHERE {condition}"
    return list(table._default_manager.raw(query, [value]))
