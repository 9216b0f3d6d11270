"""Real processes on loopback, each with a scratch home."""

import asyncio
import functools
import itertools
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import patch

import platformdirs
import psutil
import redis

from followspot.errors import FollowspotError
from followspot.store.redis.install import find_or_fetch
from tests.support.programs import unavailable
from tests.support.waiting import eventually

FOLLOWSPOT = [sys.executable, "-m", "followspot_cli"]
TOKEN = "test-token-0123456789abcdef"

# Below the ports that the system gives to connections, and a range for each of pytest's processes.
_FIRST_PORT = 16_000 + 2000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw7").removeprefix("gw")) % 8)
_ports = itertools.islice(itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 2000, 2)), os.getpid() % 1000, None)


def free_port():
    """The next one is free too, for Kafka. Neither is given out again while a test may be about to use it."""
    for port in itertools.islice(_ports, 1000):
        with suppress(OSError), socket.socket() as probe, socket.socket() as beside:
            probe.bind(("127.0.0.1", port))
            beside.bind(("127.0.0.1", port + 1))
            return port
    raise RuntimeError(f"the 2,000 ports from {_FIRST_PORT} on are all in use")


@functools.cache
def fetched_redis_program():
    """The Redis that a machine without one gets."""
    with patch("shutil.which", return_value=None):
        return redis_program.__wrapped__()


@functools.cache
def redis_program():
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
            return thread.submit(asyncio.run, find_or_fetch(platformdirs.user_cache_path("followspot"))).result()
    except FollowspotError as error:
        return unavailable(str(error))


def scratch_environment(home, **variables):
    """Nothing of the real user's gets through: no agent folders, settings or credentials."""
    path = os.pathsep.join([str(redis_program().parent), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "FOLLOWSPOT_TOKEN": TOKEN} | variables
    return {name: value for name, value in environment.items() if value is not None}


def followspot(home, *arguments, stdin=b"", **variables):
    """Runs a command to its end. `stdout` and `stderr` are text."""
    command, environment = [*FOLLOWSPOT, *map(str, arguments)], scratch_environment(home, **variables)
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, timeout=120, check=False)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def children_running(name, parent=None):
    """The live children of a process, or of this one, that have this name among their arguments."""
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if name in child.cmdline() else []
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Process:
    """One that can be ended and started again. What it prints goes to a file."""

    def __init__(self, log_file):
        self.log_file = log_file
        self.popen = None

    def launch(self, command, environment=None):
        with self.log_file.open("ab") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                restore_signals=False,  # so that a limit on the size of files fails a write, and kills nothing
            )

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def wait_until(self, condition, what, seconds=60):
        def met():
            if self.popen.poll() is not None:
                raise RuntimeError(f"it ended with {self.popen.returncode} before {what}:\n{self.log[-3000:]}")
            return condition()

        return eventually(met, what, seconds)

    def stop(self, how=signal.SIGTERM):
        """Gives the exit code."""
        if self.popen is None:
            return None
        self.popen.send_signal(how)
        self.popen.send_signal(signal.SIGCONT)
        try:
            return self.popen.wait(30)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            raise

    def kill(self):
        return self.stop(signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class RedisServer(Process):
    """A Redis that followspot did not start."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder / "redis.log")
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self, *settings):
        own = ["--bind", "127.0.0.1", "--port", self.port, "--dir", self.folder, "--appendonly", "yes", "--save", ""]
        self.launch([redis_program(), *own, *settings])
        self.wait_until(self._answers, "Redis answers")
        return self

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False
