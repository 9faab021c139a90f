"""Real PostgreSQL, Redis and S3 servers on loopback, for a test to start, stop and break."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import boto3

from tests.support import wait_until

_POSTGRES_FOLDERS = os.pathsep.join(map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
INITDB = shutil.which("initdb", path=f"{_POSTGRES_FOLDERS}{os.pathsep}{os.environ['PATH']}")
REDIS = shutil.which("redis-server")


class Server:
    """As a context manager it runs until the block ends. `environment` points RepLab at it."""

    user = None
    stop_signal = signal.SIGKILL

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def spawn(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(list(map(str, command)), user=self.user, cwd="/", **quiet)

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        self.process = self.spawn(*self.command)
        wait_until(self.is_ready, what=self.command[0])

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Postgres(Server):
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT  # as a crash would: no checkpoint, and recovery at the next start

    def __init__(self):
        super().__init__()
        self.folder = tempfile.mkdtemp(prefix="replab-postgres-")
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ("--username=replab", "--auth=trust", "--encoding=UTF8", "--no-sync")
        assert self.spawn(INITDB, *options, self.folder).wait() == 0
        self.command = [Path(INITDB).with_name("postgres"), "-D", self.folder, "-p", self.port, "-k", ""]
        self.environment = {"DATABASE_URL": f"postgres://replab@127.0.0.1:{self.port}/postgres"}

    def is_ready(self):
        return (
            self.spawn(Path(INITDB).with_name("pg_isready"), "-h", "127.0.0.1", "-p", self.port).wait() == 0
        )

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(Server):
    """It saves nothing, so a restart loses every message."""

    def __init__(self):
        super().__init__()
        self.command = [REDIS, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        self.environment = {"REPLAB_BROKER_URL": f"redis://127.0.0.1:{self.port}/0"}


class S3(Server):
    def __init__(self):
        super().__init__()
        self.command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", self.port]
        self.environment = {
            "REPLAB_S3_BUCKET": "replab",
            "REPLAB_S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": "tests",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def start(self):
        super().start()
        keys = {"aws_access_key_id": "tests", "aws_secret_access_key": "tests", "region_name": "us-east-1"}
        endpoint = self.environment["REPLAB_S3_ENDPOINT"]
        boto3.client("s3", endpoint_url=endpoint, **keys).create_bucket(Bucket="replab")
