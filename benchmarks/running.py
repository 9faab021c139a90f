"""How benchmarks start."""

import sys
import tempfile
from pathlib import Path

from tests.support import SHARED_DATA


def start_in_process(is_superuser=False):
    """RepLab as the web server loads it. Gives a client, and the owner who is signed in to it."""
    from replab.bootstrap import start

    start()
    from django.contrib.auth.models import User
    from django.test import Client

    from replab.webserver import load_application

    load_application()
    client, owner = (
        Client(HTTP_HOST="localhost"),
        User.objects.create_user("owner", is_superuser=is_superuser),
    )
    client.force_login(owner)
    return client, owner


def run_parts(parts):
    """Those named on the command line, or all, on the shared clips. Each gets a scratch folder's path."""
    if not SHARED_DATA.is_dir():
        print(f"This needs the clips in {SHARED_DATA}.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
