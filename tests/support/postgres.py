"""A real PostgreSQL server on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import Process, free_port
from tests.support.programs import unavailable


def postgres_program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return found or unavailable("PostgreSQL is not installed")


class PostgresServer(Process):
    def __init__(self, folder):
        super().__init__(folder / "postgres.log")
        self._data, self.port = folder / "data", free_port()
        self._user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        making = [postgres_program("initdb"), "-D", self._data, "-U", "test", "-A", "trust", "--no-sync", "--no-locale"]
        subprocess.run([*making, "-E", "UTF8"], check=True, capture_output=True, user=self._user, cwd=folder)

    def start(self):
        command = [
            postgres_program("postgres"),
            "-D",
            self._data,
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-F",
        ]
        with self.log_file.open("ab") as log:
            self.popen = subprocess.Popen(command, stdout=log, stderr=log, user=self._user, cwd=self._data)
        self.wait_until(self._answers, "PostgreSQL answers")
        return self

    def stop(self, how=signal.SIGINT):
        return super().stop(how)

    def url(self, database="postgres"):
        return f"postgresql://test:hunter2@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"t{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory() as folder, PostgresServer(Path(folder)) as server:
        yield server.start()


@pytest.fixture(params=["sqlite", "postgres"])
def archive_address(request, tmp_path):
    """An empty archive of each kind."""
    is_file = request.param == "sqlite"
    return str(tmp_path / "archive.db") if is_file else request.getfixturevalue("postgres").new_database()
