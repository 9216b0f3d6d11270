"""How an adapter describes its agent's SQLite database. `sources` opens the file and runs the queries."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

from followspot.util.jsontext import JsonObject


class Tables(Protocol):
    """Read-only access to a schema's tables, within one transaction."""

    def rows(self, query: str, parameters: Mapping[str, Any]) -> list[Any]:
        """Returns the rows of a query, each a tuple."""

    def objects(self, query: str, parameters: Mapping[str, Any]) -> list[JsonObject]:
        """Returns the JSON objects of a query for (rowid, id, JSON text), each with its `id`.

        A row that holds bad JSON is left out, and reported as skipped.
        """


class Schema(ABC):
    """One layout of a database of sessions and their messages. Times are Unix milliseconds."""

    tables: ClassVar[tuple[str, ...]]
    """A database that has all of these is of this layout. No other table can be read: some hold credentials."""
    changed_sessions: ClassVar[str]
    """A query for (session id, time of its last change), of those that changed after `:since`.

    It need look only at the `:newest` rows of a large table. That is -1, for no limit, on the first reading.
    """
    changed_messages: ClassVar[str]
    """A query for the ids of the messages of `:session` that changed after `:since`, the newest first."""

    @abstractmethod
    def session(self, tables: Tables, session_id: str) -> JsonObject | None:
        """Returns the session's record without its `messages`, or None if this layout does not hold it."""

    @abstractmethod
    def messages(self, tables: Tables, message_id: str) -> list[JsonObject]:
        """Returns what one message adds to the record's `messages`."""
