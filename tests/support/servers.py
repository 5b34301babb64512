"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90, what="the condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    """Its path. Without it the test skips, except in CI, where it fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (debian and str(debian[-1])) or shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")


class Postgres:
    def __init__(self):
        initdb = program("initdb")
        # Each test's database is hundreds of small files, which are far quicker in memory where there is room.
        roomy = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 4 << 30
        self._folder = tempfile.mkdtemp(prefix="dreaming-postgres-", dir="/dev/shm" if roomy else None)
        self.port = free_port()
        self.run_as = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # It refuses to run as root.
        if self.run_as:
            shutil.chown(self._folder, "nobody")
        command = [initdb, "-D", self._folder, "-U", "dreaming", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(command, check=True, capture_output=True, **self.run_as)
        self.start()

    def start(self):
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", self._folder, "-F", "-N", "200"]
        command = [program("postgres"), "-D", self._folder, *options]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.run_as)
        wait_until(self._accepts, what="PostgreSQL")

    def stop(self):
        """An immediate shutdown, from which it recovers as from a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _url(self, name):
        return f"postgresql://dreaming@127.0.0.1:{self.port}/{name}"

    def _accepts(self):
        try:
            psycopg.connect(self._url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: listening(self.port), what="Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()
