"""The embedded Redis: in the data folder, on a Unix socket, with its journal on. It ends with this process."""

import asyncio
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from followspot.errors import FollowspotError
from followspot.store.redis.install import find_or_fetch
from followspot.store.redis.journal import Journal

logger = logging.getLogger(__name__)

# The shell becomes the server, and leaves behind a watcher of its standard input. However this
# process ends, that pipe closes, and the watcher ends the server. A line instead dismisses it.
_GUARD = 'exec 3<&0; (read -r _ <&3 || kill $$) & exec "$@" 3<&- </dev/null'
_LONGEST_SOCKET_PATH = 100
_TIMEOUT = 30


@asynccontextmanager
async def embedded_redis(data_dir: Path, cache: Path, fsync: str) -> AsyncIterator[str]:
    """Gives the URL of a running server, and starts it again whenever it dies."""
    if sys.platform == "win32":
        raise FollowspotError("Redis does not run on Windows: use WSL, or give --redis URL")
    folder = data_dir / "redis"
    with ExitStack() as stack:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _lock(stack.enter_context((data_dir / "lock").open("a"))):
            raise FollowspotError(f"another followspot is using {data_dir}: stop it, or give another --data-dir")
        socket = folder / "socket"
        if len(os.fsencode(socket)) > _LONGEST_SOCKET_PATH:
            socket = Path(tempfile.mkdtemp(prefix="followspot-", dir="/tmp"), "socket")
            stack.callback(shutil.rmtree, socket.parent, ignore_errors=True)
        server = _Server(await find_or_fetch(cache), folder, socket, fsync)
        stack.callback(server.stop)
        await server.start()
        keeper = asyncio.create_task(server.keep_running())
        stack.callback(keeper.cancel)
        yield f"unix://{quote(str(socket))}"


class _Server:
    def __init__(self, program: Path, folder: Path, socket: Path, fsync: str) -> None:
        self._program, self._folder, self._socket = program, folder, socket
        self._journal = Journal(folder)
        self._process: subprocess.Popen[bytes] | None = None
        settings = {
            "dir": folder,
            "port": 0,
            "unixsocket": socket,
            "unixsocketperm": 600,
            "save": "",
            "appendonly": "yes",
            "appendfsync": fsync,
            "aof-use-rdb-preamble": "no",  # without it, Redis and Valkey read each other's files
            "auto-aof-rewrite-min-size": "256mb",
            "maxmemory-policy": "noeviction",
            "loglevel": "warning",
        }
        self._command = [
            str(program),
            *(word for name, value in settings.items() for word in (f"--{name}", str(value))),
        ]

    async def start(self) -> None:
        """Returns once it has loaded its data."""
        # The server inherits this lock, so it is free only once the last one has written its journal and gone.
        with (self._folder / "lock").open("a") as lock:
            deadline = time.monotonic() + _TIMEOUT
            while not _lock(lock):
                if time.monotonic() > deadline:
                    raise FollowspotError(f"an earlier Redis is still using {self._folder}")
                await asyncio.sleep(0.02)
            await asyncio.to_thread(self._repair_journal)
            self._socket.unlink(missing_ok=True)
            with (self._folder / "log").open("wb") as log:
                self._process = subprocess.Popen(  # noqa: ASYNC220 - the event loop would reap it and free its id
                    ["/bin/sh", "-c", _GUARD, "followspot-redis", *self._command],
                    env=os.environ | {"LC_ALL": "C"},  # Redis 8 exits if the locale is not installed
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,  # Ctrl-C must reach us first
                    umask=0o077,
                )
        while not await self._is_ready():
            if self._process.poll() is not None:
                raise FollowspotError(f"Redis did not start: {await asyncio.to_thread(self._why_it_ended)}")
            await asyncio.sleep(0.005)

    async def keep_running(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            if self._process is None or self._process.poll() is not None:
                logger.warning("Redis has ended; starting it again")
                self.stop()
                try:
                    await self.start()
                except (FollowspotError, OSError) as error:
                    logger.warning("%s", error)
                    await asyncio.sleep(5)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        process.terminate()
        try:
            process.communicate(b"\n", timeout=_TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    async def _is_ready(self) -> bool:
        with suppress(OSError):
            reader, writer = await asyncio.open_unix_connection(self._socket)
            try:
                writer.write(b"PING\r\n")
                answer = await reader.readline()
            finally:
                writer.close()
            return bool(answer) and not answer.startswith(b"-LOADING")
        return False

    def _repair_journal(self) -> None:
        try:
            if zeros := self._journal.zeros_at_end():
                logger.warning(
                    "repaired Redis's journal, which ended in %d zero bytes, as after a power cut. "
                    "Events posted just before that may be lost. The file as it was is kept as %s",
                    zeros,
                    self._journal.cut_zeros(),
                )
        except OSError as error:
            raise FollowspotError(f"cannot check or repair Redis's journal: {error}") from None

    def _why_it_ended(self) -> str:
        if damaged := self._journal.damaged_file():
            return f"its journal {damaged} is damaged. {self._journal.recipe(self._program)}"
        log = self._folder / "log"
        lines = log.read_text(errors="replace").strip().splitlines()
        return f"{lines[-1].rpartition(' # ')[2]} (from {log})" if lines else "it said nothing"


def _lock(file: IO[str]) -> bool:
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
