"""Real PostgreSQL and Redis servers on free loopback ports."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from tests.support.needs import missing


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return result


def listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def _postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        missing("PostgreSQL is not installed")
    return Path(found[-1]).resolve().parent


class Postgres:
    def __init__(self, *, fsync=False):
        self.fsync = fsync
        self.programs = _postgres_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="countboard-postgres-"))
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self.options = {"cwd": self.folder, "user": "nobody" if os.geteuid() == 0 else None}
        if self.options["user"]:
            shutil.chown(self.folder, "nobody")
        settings = ["--username=countboard", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", "data", *settings], check=True, capture_output=True, **self.options
        )
        self.start()

    def start(self):
        where = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [self.programs / "postgres", *where, "-c", f"fsync={self.fsync}"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.options)
        wait_for(self._answers, "PostgreSQL")

    def _answers(self):
        with contextlib.suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://countboard@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


class Redis:
    def __init__(self):
        if shutil.which("redis-server") is None:
            missing("Redis is not installed")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: listening(self.port), "Redis")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    close = stop
