import socket
from collections.abc import Callable
from functools import partial

import click
lazy from django.conf import settings

from replab import bootstrap
lazy from replab.processes import supervise
lazy from replab.webserver import WebServer, listen
lazy from replab_accounts.services import setup_token
lazy from replab_jobs.kinds import Queue
lazy from replab_jobs.programs import worker_programs
lazy from replab_ml.methods.registry import plugin_problems

ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}
"""The hosts that mean "listen on every address", each with its loopback address."""


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-workers", is_flag=True, help="Serve pages only; workers run elsewhere.")
def command(host: str, port: int, no_workers: bool) -> None:
    """Start the web app and its workers. Ctrl-C stops them all."""
    bootstrap.start()
    listener = listen(host, port)
    name = socket.gethostname() if host in ANY_ADDRESS else host
    if ":" in name:
        name = f"[{name}]"
    settings.ALLOWED_HOSTS.append(name)
    port = listener.getsockname()[1]  # for port 0, the one that the system chose
    # In a container, the machine's own name means nothing to a browser.
    address = f"http://{ANY_ADDRESS.get(host, name)}:{port}"
    click.echo(f"RepLab is at {address}/ and keeps its data in {settings.REPLAB_HOME}")
    if settings.REPLAB_URL:
        address = settings.REPLAB_URL
        click.echo(f"Its public address is {address}/")
    elif host in ANY_ADDRESS:
        click.echo(f"Other machines that know this one's name reach it at http://{name}:{port}/")
    if token := setup_token():
        # Not `reverse`: that would import every view before the workers can start.
        click.echo(f"Create the owner's account with this one-time link:\n  {address}/setup/{token}/")
    for problem in plugin_problems():
        click.echo(problem, err=True)

    def without_the_port(program: Callable[[], None]) -> None:
        listener.close()  # or a worker that is slow to end would keep the next start from listening
        program()

    programs = {} if no_workers else worker_programs(list(Queue), "auto")
    workers = {name: partial(without_the_port, program) for name, program in programs.items()}
    supervise({"web": lambda: WebServer(listener).run(), **workers})
