"""Django's own commands, such as `check` and `changepassword`."""

import click
lazy from django.core.management import execute_from_command_line, get_commands

from replab import bootstrap


def find(name: str) -> click.Command | None:
    bootstrap.start_django()

    @click.command(name, context_settings={"ignore_unknown_options": True}, add_help_option=False)
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(arguments: tuple[str, ...]) -> None:
        execute_from_command_line(["replab", name, *arguments])

    return command if name in get_commands() else None
