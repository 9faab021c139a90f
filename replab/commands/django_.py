import click

from replab import bootstrap


@click.command("django", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's own commands."""
    bootstrap.start_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["replab django", *arguments])
