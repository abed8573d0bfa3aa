import functools
from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """A pooler may give each transaction another session, so no cursor can outlive a transaction."""
        if not self.in_atomic_block and self.is_pooled:
            return self.cursor()
        return super().chunked_cursor()

    @functools.cached_property
    def is_pooled(self) -> bool:
        """A pooler greets its client with a process id of its own making."""
        with self.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            return cursor.fetchone()[0] != self.connection.info.backend_pid
