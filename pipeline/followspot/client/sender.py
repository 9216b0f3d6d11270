"""The client's background sender: a bounded buffer, and the thread that empties it."""

import atexit
import logging
import os
import sys
import threading
import time
from collections import deque

from followspot import limits
from followspot.client.server import Server, Unreachable
from followspot.util.retry import retrying

logger = logging.getLogger("followspot.client")

_BUFFER_BYTES = 32 * limits.MIB
_BATCH_BYTES = limits.MIB // 2  # under the usual limit of a proxy
_GATHERING = 0.02
_LONGEST_PAUSE = 5.0
_AT_EXIT = 2.0


class BackgroundSender:
    """Buffers events, and posts them to one server in batches."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self.reset()

    def reset(self) -> None:
        """Starts afresh. After a fork the thread is gone, a lock may be held, and the events are the parent's."""
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._lines: deque[bytes] = deque()
        self._size = 0
        self._started = self._dropping = False
        self._unreachable_at = float("-inf")

    def put(self, line: bytes) -> None:
        with self._changed:
            fits = self._size + len(line) <= _BUFFER_BYTES
            begins_dropping, self._dropping = not (fits or self._dropping), self._dropping or not fits
            if fits:
                self._lines.append(line)
                self._size += len(line)
                self._changed.notify_all()
            if not self._started:
                threading.Thread(target=self._run, name="followspot", daemon=True).start()
                self._started = True
                _flush_when_a_child_ends()
        if begins_dropping:
            logger.warning("followspot drops new events: %d MiB wait to be sent", _BUFFER_BYTES // limits.MIB)

    def flush(self, timeout: float, *, through_outage: bool = True) -> bool:
        """Waits for the buffer to empty. Without `through_outage`, it gives up once the server is unreachable."""
        began = time.monotonic()
        self._hurry.set()
        with self._changed:
            self._changed.wait_for(
                lambda: not self._lines or not (through_outage or self._unreachable_at < began), timeout
            )
            return not self._lines

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
            self._pause(_GATHERING)
            while batch := self._batch():
                self._deliver(b"".join(batch))
                with self._changed:
                    for _ in batch:
                        self._size -= len(self._lines.popleft())
                    self._dropping = self._dropping and bool(self._lines)
                    self._changed.notify_all()

    def _batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        with self._changed:
            for line in self._lines:
                if batch and (size + len(line)) > _BATCH_BYTES:
                    break
                batch.append(line)
                size += len(line)
        return batch

    def _deliver(self, lines: bytes) -> None:
        for reason in dict.fromkeys(retrying(report=_warn_of_outage, sleep=self._pause)(self._post, lines)):
            logger.warning("followspot rejected an event: %s", reason)

    def _post(self, lines: bytes) -> list[str]:
        try:
            return self._server.post(lines)
        except Unreachable:
            with self._changed:
                self._unreachable_at = time.monotonic()
                self._changed.notify_all()
            raise

    def _pause(self, seconds: float) -> None:
        self._hurry.wait(min(seconds, _LONGEST_PAUSE))
        self._hurry.clear()


def _warn_of_outage(error: Exception) -> None:
    logger.warning("followspot keeps its events and will try again: %s", error)


_senders: dict[Server, BackgroundSender] = {}


def sender_for(server: Server) -> BackgroundSender:
    """The server's sender. Sessions share it, so that a thousand sessions need one thread."""
    return _senders.setdefault(server, BackgroundSender(server))


def _flush_all() -> None:
    deadline = time.monotonic() + _AT_EXIT
    for sender in list(_senders.values()):
        sender.flush(max(deadline - time.monotonic(), 0), through_outage=False)


def _flush_when_a_child_ends() -> None:
    """Registers the last flush in a forked child of `multiprocessing`, which runs no `atexit` handlers."""
    if (multiprocessing := sys.modules.get("multiprocessing")) and multiprocessing.parent_process():
        from multiprocessing.util import Finalize

        atexit.unregister(_flush_all)
        Finalize(None, _flush_all, exitpriority=0)


def _reset_all() -> None:
    for sender in _senders.values():
        sender.reset()


atexit.register(_flush_all)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_reset_all)
