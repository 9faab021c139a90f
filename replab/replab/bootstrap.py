"""Start Django for a command, creating or migrating the database on first use."""

import os

from filelock import FileLock
lazy import django
lazy from django.conf import settings
lazy from django.core.management import call_command
lazy from django.db import OperationalError, connection
lazy from django.db.migrations.executor import MigrationExecutor

from replab_core.errors import UserError


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "replab.settings"
    django.setup()


def start() -> None:
    """Call this before using anything that touches a model, which is why commands import those lazily."""
    start_django()
    with FileLock(settings.REPLAB_HOME / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise UserError(f"The database cannot be opened: {' '.join(str(error).split())}") from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
