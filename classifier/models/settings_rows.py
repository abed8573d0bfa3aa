"""Reading a model's rules, destinations and inbox settings, as every arriving message must."""

from typing import TypeVar

from django.db.models import Model

M = TypeVar("M", bound=Model)


def rows_of(table: type[M], classifier_id: int, *, order: str = "id") -> list[M]:
    """Give a model's rows in a small table. The ORM takes longer to write this query than to run it."""
    query = f"SELECT * FROM {table._meta.db_table} WHERE classifier_id = %s ORDER BY {order}"
    return list(table._default_manager.raw(query, [classifier_id]))
