"""The `replab` command. A subcommand's module is imported only when it runs, to keep start-up short."""

import os
import sys
from importlib import import_module

import click

from replab_core.errors import UserError

# Name: (module in `replab.commands` with a `command`, one line of help).
COMMANDS = {
    "serve": ("serve", "Start the web app and its workers."),
    "worker": ("worker", "Start a worker on its own."),
    "import": ("import_", "Import a folder, archive or table into a dataset."),
    "download": ("download", "Download a dataset's videos from YouTube."),
    "attach": ("attach", "Give a dataset's clips the videos in a folder."),
    "audit": ("audit", "List what looks wrong in a dataset."),
    "split": ("split", "Split a dataset anew into training and test clips."),
    "release": ("release", "Freeze a dataset's accepted labels as a release."),
    "export": ("export", "Write a release in a published format."),
    "erase": ("erase", "Erase clips from a dataset and its releases, for good."),
    "train": ("train", "Train a method on a release, and score it."),
    "evaluate": ("evaluate", "Score a model on a release."),
    "count": ("count", "Count the repetitions in videos or pose files."),
    "poses": ("poses", "Extract the poses from videos."),
    "compare": ("compare", "Compare the movements in two videos or pose files."),
    "backup": ("backup", "Write the whole installation to one file."),
    "restore": ("restore", "Fill an empty installation from a backup."),
    "doctor": ("doctor", "Check the set-up, and say how to mend it."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return import_module("replab.commands.django_commands").find(cmd_name)
        module, _ = COMMANDS[cmd_name]
        return import_module(f"replab.commands.{module}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup)
@click.version_option(package_name="replab")
def cli() -> None:
    """Label, release, train and rank for repetitive-action counting."""


def main() -> None:
    # Before NumPy loads: its products here are small, and its idle threads would spin on busy cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        cli.main(prog_name="replab", standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (UserError, OSError) as error:
        _fail(str(error), 1)
    except click.Abort:
        _fail("Stopped.", 130)  # a shell's status for Ctrl-C


def _fail(message: str, status: int) -> None:
    click.echo(message, err=True)
    sys.exit(status)
