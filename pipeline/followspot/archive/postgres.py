"""The archive's driver for PostgreSQL. It needs the postgres extra, so it is imported only when it is used."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from followspot.errors import FollowspotError

_CONNECT_SECONDS = 2
_PROBE_EVERY = 0.5
_WRITERS_LOCK = 0x666F6C6C6F77  # any number will do, if nothing else in the database locks it
_TYPES = {" BLOB": " BYTEA", " INTEGER": " BIGINT", " REAL": " DOUBLE PRECISION"}


class Postgres:
    """The driver for a server that several workers and gateways share."""

    errors: tuple[type[Exception], ...] = (psycopg.Error,)
    contains = "position(? IN {column}) > 0"
    each = "(SELECT json_array_elements_text(?::json)::bigint)"

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            raise FollowspotError("--archive is no PostgreSQL address: postgresql://USER:PASSWORD@HOST/NAME") from None
        port = f":{parts['port']}" if "port" in parts else ""
        self._url, self.address = url, f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
        self._failure: str | None = None
        self._probing = threading.Lock()

    def connect(self) -> psycopg.Connection[Any]:
        """Once it has failed, it fails at once until a try in the background succeeds, so that nothing waits twice."""
        if failure := self._failure:
            if self._probing.acquire(blocking=False):
                threading.Thread(target=self._probe, daemon=True).start()
            raise psycopg.OperationalError(failure)
        return self._connect()

    def _probe(self) -> None:
        try:
            with suppress(psycopg.Error), self._connect():
                self._failure = None
                return
            time.sleep(_PROBE_EVERY)
        finally:
            self._probing.release()

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            # No prepared statements: filters need a plan for their values, and poolers such as PgBouncer need none.
            return psycopg.connect(self._url, autocommit=True, prepare_threshold=None, connect_timeout=_CONNECT_SECONDS)
        except psycopg.Error as error:
            self._failure = str(error)
            raise

    @contextmanager
    def transaction(self, connection: psycopg.Connection[Any], writes: bool, seconds: float) -> Iterator[None]:
        connection.isolation_level = psycopg.IsolationLevel["READ_COMMITTED" if writes else "REPEATABLE_READ"]
        with _cut_off_after(connection, seconds), connection.transaction():
            if writes:  # the timeout frees the lock of a writer that has frozen or vanished
                connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = {seconds * 1000:.0f}")
                connection.execute("SELECT pg_advisory_xact_lock(%s)", [_WRITERS_LOCK])
            yield

    def adapt(self, statement: str) -> str:
        if "CREATE TABLE" in statement:
            for theirs, ours in _TYPES.items():
                statement = statement.replace(theirs, ours)
        return statement.replace("?", "%s")

    def has_tables(self, connection: psycopg.Connection[Any]) -> bool:
        found = "SELECT 1 FROM pg_tables WHERE tablename = 'archive' AND schemaname = current_schema()"
        return bool(connection.execute(found).fetchall())

    def explain(self, error: Exception) -> tuple[str, bool]:
        cause = str(error).partition("\n")[0]
        if isinstance(error, psycopg.errors.DiskFull):
            return "cannot be written: its disk is full", False
        if isinstance(error, psycopg.errors.DataCorrupted | psycopg.errors.IndexCorrupted):
            return f"is damaged ({cause}): restore a backup, then start followspot again", True
        return f"cannot be {'reached' if isinstance(error, psycopg.OperationalError) else 'used'}: {cause}", False


@contextmanager
def _cut_off_after(connection: psycopg.Connection[Any], seconds: float) -> Iterator[None]:
    """Shuts the socket if the block takes too long. libpq would wait for ever for a server that has frozen."""

    def cut_off() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    with socket.socket(fileno=os.dup(connection.fileno())) as line:
        timer = threading.Timer(seconds, cut_off)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
