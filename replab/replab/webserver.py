"""The production web server."""

import errno
import gc
import os
import socket
import time
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from replab_core.cores import core_count
from replab_core.errors import UserError

SECONDS_TO_FREE_A_PORT = 5
"""After RepLab is killed, its web server takes a moment to notice and end."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + SECONDS_TO_FREE_A_PORT
    while True:
        try:
            return socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                # A host name that cannot be resolved has a negative number, which `strerror` does not know.
                reason = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
                raise UserError(
                    f"Cannot listen on {host}:{port}: {reason}. Try another --host or --port."
                ) from error
        time.sleep(0.1)


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "workers": min(core_count(), 4),
            "worker_class": "gthread",
            "threads": 8,
            "preload_app": True,
            "timeout": 120,
            "graceful_timeout": 2,
            "keepalive": 30,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return load_application()


def load_application() -> Any:
    get_resolver().reverse_dict  # noqa: B018 - imports every view once, before the workers fork
    application = get_wsgi_application()
    gc.freeze()  # or now and then a request would wait while Python searches every module for garbage
    return application
