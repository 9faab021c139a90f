"""Start Django for a command, creating or migrating the database on first use."""

import os

from filelock import FileLock

from replab_core.errors import UserError


def start_django() -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "replab.settings"
    django.setup()


def start() -> None:
    """Call this before importing anything that touches a model."""
    start_django()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(settings.REPLAB_HOME / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise UserError(f"The database cannot be opened: {' '.join(str(error).split())}") from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
