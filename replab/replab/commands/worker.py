import socket

import click

from replab import bootstrap
from replab_core.errors import UserError
from replab_jobs.devices import DEVICES
from replab_jobs.kinds import Queue
lazy from replab.processes import supervise
lazy from replab_jobs.programs import worker_programs
lazy from replab_jobs.workers import live_workers


@click.command("worker")
@click.option(
    "--queues",
    default=",".join(Queue),
    show_default=True,
    help="The queues to serve. interactive brings long with it.",
)
@click.argument("more_queues", nargs=-1, metavar="")
@click.option("--device", default="auto", show_default=True, type=click.Choice(DEVICES))
@click.option("--check", is_flag=True, help="Start nothing; fail unless a worker on this machine is alive.")
def command(queues: str, more_queues: tuple[str, ...], device: str, check: bool) -> None:
    """Start a worker. It needs only the database, the broker and the file storage."""
    names = [*queues.replace(",", " ").split(), *more_queues]
    unknown = set(names) - set(Queue)
    if unknown or not names:
        raise UserError(f"--queues takes some of {', '.join(Queue)}, not “{' '.join(names)}”.")
    bootstrap.start()
    if check:
        if not live_workers().filter(name__startswith=f"{socket.gethostname()}:").exists():
            raise UserError("No worker on this machine has been heard from lately.")
        return
    programs = worker_programs([queue for queue in Queue if queue in names], device)
    click.echo(f"Taking jobs from: {', '.join(names)}")
    supervise(programs)
