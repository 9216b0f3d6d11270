"""Transactions on the archive's database. All that differs between SQLite and PostgreSQL is in a Driver."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

from followspot.errors import FollowspotError, Unavailable

FORMAT = 1
"""The version of schema.sql and of what packing.py puts in it."""

_IDLE_CONNECTIONS = 4
_SECONDS = 30


class ArchiveUnavailable(Unavailable):
    """The archive cannot be read or written just now. The message says why."""


class NewerArchive(FollowspotError):
    """The archive has the format of a later release."""


class Driver(Protocol):
    """One kind of database."""

    address: str
    """Where the archive is, without any password."""
    errors: tuple[type[Exception], ...]
    contains: str
    """A condition: `{column}` holds the bytes of a parameter."""
    each: str
    """A subquery: the integers in a parameter that is a JSON list."""

    def connect(self) -> Any: ...

    def transaction(self, connection: Any, writes: bool, seconds: float) -> AbstractContextManager[None]:
        """Readers see one moment, and writers take turns. Waiting for the database ends after `seconds`."""

    def adapt(self, statement: str) -> str: ...

    def has_tables(self, connection: Any) -> bool: ...

    def explain(self, error: Exception) -> tuple[str, bool]:
        """Returns the cause in plain words, and whether the database is damaged."""


class Json(str):
    """A parameter that is passed as text."""

    __slots__ = ()


class Transaction:
    """Runs statements. Text is stored as UTF-8 bytes: PostgreSQL's text takes no NUL, and sorts by locale."""

    def __init__(self, driver: Driver, connection: Any) -> None:
        self.driver, self._connection = driver, connection

    def run(self, statement: str, *values: Any) -> list[Any]:
        cursor = self._connection.execute(self.driver.adapt(statement), _stored(values))
        return cursor.fetchall() if cursor.description else []

    def run_script(self, statements: str) -> None:
        """Runs statements that each end a line with a semicolon."""
        for statement in statements.split(";\n")[:-1]:
            self.run(statement)

    def value(self, statement: str, *values: Any) -> Any:
        """Returns the first column of the first row, or None."""
        return next((row[0] for row in self.run(statement, *values)), None)

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            statement = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            self._connection.cursor().executemany(self.driver.adapt(statement), map(_stored, rows))


def _stored(values: Iterable[Any]) -> list[Any]:
    return [str(one) if type(one) is Json else one.encode() if isinstance(one, str) else one for one in values]


class Database:
    """A pool of connections, which are made when they are needed. It blocks, and any thread may use it."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.damage: str | None = None
        """Once damage is found, nothing more is written until followspot starts again."""
        self._idle: list[Any] = []

    @contextmanager
    def transaction(self, *, writes: bool = False, seconds: float = _SECONDS) -> Iterator[Transaction]:
        """Commits when the block ends. Raises ArchiveUnavailable."""
        if writes and self.damage:
            raise ArchiveUnavailable(self.damage)
        try:
            with self._connection(seconds) as connection, self.driver.transaction(connection, writes, seconds):
                yield Transaction(self.driver, connection)
        except self.driver.errors as error:
            self.close()  # the others may be broken too
            cause, is_damaged = self.driver.explain(error)
            trouble = f"the archive at {self.driver.address} {cause}"
            self.damage = trouble if is_damaged else self.damage
            raise ArchiveUnavailable(trouble, retry_after=5) from error
        except NewerArchive as error:
            raise ArchiveUnavailable(str(error)) from error

    def close(self) -> None:
        """Closes the idle connections."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _connection(self, seconds: float) -> Iterator[Any]:
        try:
            connection, is_new = self._idle.pop(), False
        except IndexError:
            connection, is_new = self.driver.connect(), True
        try:
            if is_new:
                self._prepare(connection, seconds)
            yield connection
        except BaseException:
            connection.close()
            raise
        if len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def _prepare(self, connection: Any, seconds: float) -> None:
        """Makes the tables of an empty database, and refuses a newer format without writing."""
        driver, sql = self.driver, Transaction(self.driver, connection)
        with driver.transaction(connection, not driver.has_tables(connection), seconds):
            if not driver.has_tables(connection):
                sql.run_script(files(__package__).joinpath("schema.sql").read_text("utf-8"))
                sql.insert("archive", [(FORMAT, 0)])
            if (found := sql.value("SELECT format FROM archive")) != FORMAT:
                raise NewerArchive(
                    f"the archive at {driver.address} has format {found}, from a newer followspot; this one reads "
                    f"format {FORMAT}. It was left untouched: upgrade followspot, or use another --archive"
                )


class SQLite:
    """The driver for a file on this machine."""

    errors: tuple[type[Exception], ...] = (sqlite3.DatabaseError, OSError)
    contains = "instr({column}, ?) > 0"
    each = "(SELECT value FROM json_each(?))"

    def __init__(self, path: Path) -> None:
        self._path, self.address = path, str(path)

    def connect(self) -> sqlite3.Connection:
        if not self._path.exists():  # only then: closing any descriptor of a file drops SQLite's locks on it
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        connection = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        if not self.has_tables(connection):
            connection.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
        # A session may leave Redis as soon as its commit returns, so each commit is synced.
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_size_limit = 4000000"
        )
        return connection

    @contextmanager
    def transaction(self, connection: sqlite3.Connection, writes: bool, seconds: float) -> Iterator[None]:
        if not self._path.exists():  # SQLite would go on writing to a file that has been deleted
            raise FileNotFoundError("its file was removed")
        connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
        connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with connection:
            yield

    def adapt(self, statement: str) -> str:
        return statement

    def has_tables(self, connection: sqlite3.Connection) -> bool:
        return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'archive'").fetchall())

    def explain(self, error: Exception) -> tuple[str, bool]:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return f"is damaged ({error}): stop followspot, then restore a backup or move the file away", True
        if code == sqlite3.SQLITE_FULL:
            return "cannot be written: its disk is full", False
        return f"cannot be used: {getattr(error, 'strerror', None) or error}", False
