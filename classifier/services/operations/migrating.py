"""The database's tables: which migrations made them, and changing them one process at a time."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from filelock import FileLock

from classifier.errors import Refusal

ADVISORY_LOCK = 0xC1EA2BA7E5

Migrations = Collection[tuple[str, str]]


@contextmanager
def locked() -> Iterator[None]:
    """Hold the lock on the schema.

    Take it before connecting: two processes that switch a new SQLite file to WAL at once collide.
    """
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "database.lock"):
            yield
        return
    _require_utf8()
    # The lock belongs to a transaction on a connection of its own. A session's lock would leak in a pooler.
    with closing(connection.copy()) as holder:
        holder.set_autocommit(False)
        with holder.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            with suppress(Error):
                holder.rollback()


def _require_utf8() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        [encoding] = cursor.fetchone()
    if encoding != "UTF8":
        raise Refusal(
            f"The database in DATABASE_URL has the encoding {encoding}, which cannot hold every text. "
            "Make one with: CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0"
        )


def execute(sql: str) -> None:
    """Run one SQL statement that gives no rows."""
    with connection.cursor() as cursor:
        cursor.execute(sql)


def applied() -> list[tuple[str, str]]:
    """List the migrations that this database has had, as (app, name)."""
    return known(MigrationLoader(connection).applied_migrations, "This database")


def known(migrations: Migrations, what: str) -> list[tuple[str, str]]:
    """Keep those of the migrations that belong to installed apps. This release must have them all."""
    loader = MigrationLoader(None)
    ours = sorted((app, name) for app, name in migrations if app in loader.migrated_apps)
    for app, name in ours:
        if (app, name) not in loader.disk_migrations:
            raise Refusal(
                f"{what} is from a newer release of ClearBayes (it has {app}.{name}). Upgrade first."
            )
    return [key for key in ours if key in loader.graph.nodes]


def is_current() -> bool:
    """Say whether no migration is left to apply."""
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def bring_up_to_date() -> None:
    """Apply the migrations that are left."""
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def tables(migrations: Migrations) -> dict[str, type[Model]]:
    """Give the model of each table, as it was after these migrations."""
    models = MigrationLoader(None).project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def rebuild(migrations: Migrations) -> None:
    """Replace the tables with empty ones, as they were after these migrations. Call it in a transaction."""
    quote = connection.ops.quote_name
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    ours = ("django_", *(f"{app}_" for app in MigrationLoader(None).migrated_apps))
    for table in connection.introspection.table_names():
        if table.startswith(ours):
            execute(f"DROP TABLE {quote(table)}{cascade}")
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    wanted = [(step, backwards) for step, backwards in plan if (step.app_label, step.name) in migrations]
    executor.migrate([], plan=wanted)
    for table in tables(migrations):  # a migration may have made rows
        execute(f"DELETE FROM {quote(table)}")
    if connection.vendor == "postgresql":  # adding a foreign key made its check immediate
        execute("SET CONSTRAINTS ALL DEFERRED")
