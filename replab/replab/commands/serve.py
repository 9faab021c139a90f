import socket

import click

from replab import bootstrap

ANY_ADDRESS = ("0.0.0.0", "::")


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-workers", is_flag=True, help="Serve pages only; workers run elsewhere.")
def command(host: str, port: int, no_workers: bool) -> None:
    """Start the web app and its workers. Ctrl-C stops them all."""
    bootstrap.start()
    from django.conf import settings

    from replab.processes import supervise
    from replab.webserver import WebServer, listen
    from replab_accounts.services import setup_token
    from replab_jobs.kinds import Queue
    from replab_jobs.programs import worker_programs
    from replab_ml.methods.registry import plugin_problems

    listener = listen(host, port)
    name = socket.gethostname() if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    address = f"http://{name}:{listener.getsockname()[1]}"
    click.echo(f"RepLab is at {address}/ and keeps its data in {settings.REPLAB_HOME}")
    if token := setup_token():
        # Not `reverse`: that would import every view before the workers can start.
        click.echo(f"Create the owner's account with this one-time link:\n  {address}/setup/{token}/")
    for problem in plugin_problems():
        click.echo(problem, err=True)
    workers = {} if no_workers else worker_programs(list(Queue), "auto")
    supervise({"web": lambda: WebServer(listener).run(), **workers})
