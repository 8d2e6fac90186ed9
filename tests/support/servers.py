"""Redis and PostgreSQL on free loopback ports, which can be killed and started again with their data."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def require(found, how_to_get):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"not installed: {how_to_get}")
    return found


class RedisServer:
    def __init__(self, *options, password=None):
        self.program = require(shutil.which("redis-server"), "apt-get install redis-server")
        self.folder = Path(tempfile.mkdtemp(prefix="mainblock-redis-"))
        self.port = free_port()
        self.options = ["--appendonly", "yes", "--save", "", *options, *(["--requirepass", password] * bool(password))]
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        self.start()

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder, *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def erase(self):
        shutil.rmtree(self.folder)
        self.folder.mkdir()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class PostgresServer:
    PASSWORD = "store-secret"

    def __init__(self):
        initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
        self.programs = Path(require(initdb, "apt-get install postgresql")).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="mainblock-postgres-"))
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(self.PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "tester", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def kill(self):
        """Stop as in a crash, so that the next start has to recover."""
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def new_database(self):
        import psycopg

        server, name = f"postgresql://tester:{self.PASSWORD}@127.0.0.1:{self.port}", f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.kill()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)
