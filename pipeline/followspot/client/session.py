"""The client's public classes, `Session` and `Call`."""

import logging
import os
import subprocess
import time
import traceback
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

from followspot.client.encoding import line_of, text_of
from followspot.client.sender import sender_for
from followspot.client.server import Server

logger = logging.getLogger("followspot.client")

_PROGRESS_LENGTH = 64 * 1024


class Session:
    """One run of an agent. It can be shared by threads, tasks and forked processes.

    The server is `url`, else FOLLOWSPOT_TO, else the one on this machine. The token is `token`, else
    FOLLOWSPOT_INGEST_TOKEN or FOLLOWSPOT_TOKEN, else that of the server on this machine.
    """

    def __init__(
        self,
        session_id: str | None = None,
        *,
        agent: str | None = None,
        title: str | None = None,
        model: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        labels: Mapping[str, object] | None = None,
        parent_id: str | None = None,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        self.id = text_of(uuid.uuid4() if session_id in (None, "") else session_id)
        self._sender = sender_for(Server.named(url, token))
        with suppress(OSError):  # the current folder may have been removed
            cwd = cwd or Path.cwd()
        self._send("session", agent=agent, title=title, model=model, cwd=cwd, labels=labels, parent_id=parent_id)

    def tool(self, name: str, arguments: Any = None, *, call_id: str | None = None) -> "Call":
        """Returns a call, for a `with` around the tool's work.

        A `call_id` of your own must be unique in the session.
        """
        return Call(self, name, arguments, call_id or uuid.uuid4().hex)

    def message(
        self, role: Literal["user", "assistant", "system"], text: str, *, usage: Mapping[str, int] | None = None
    ) -> None:
        """Sends a message. The user's opens a turn. `usage` counts tokens: `input`, `cached` and `output`."""
        self._send("message", role=role, text="" if text is None else text_of(text), usage=usage)

    def end_turn(self) -> None:
        self._send("turn_end")

    def end(self) -> None:
        self._send("session_end")

    def flush(self, timeout: float = 5) -> bool:
        """Waits until no event is left to send. False if the time ran out first."""
        return self._sender.flush(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _send(self, kind: str, **fields: Any) -> None:
        """Queues an event. It is encoded now, since the agent may change its values. Its id makes a retry harmless."""
        try:
            stamp = {"type": kind, "session_id": self.id, "id": uuid.uuid4().hex, "time": time.time()}
            self._sender.put(line_of(stamp | fields))
        except Exception:
            logger.warning("followspot lost a %s event", kind, exc_info=True)


class Call:
    """A tool call. It shows as pending from the start of the `with` block, and is settled at its end."""

    def __init__(self, session: Session, name: str, arguments: Any, call_id: str) -> None:
        self.id = call_id
        self._session, self._name, self._arguments = session, name, arguments
        self._outcome: dict[str, Any] = {}

    def result(self, output: Any = None, *, exit_code: int | None = None, is_error: bool = False) -> None:
        self._outcome = {"output": output, "exit_code": exit_code, "is_error": bool(is_error)}

    def progress(self, output: str | bytes | None = None, *, waiting: bool = False) -> None:
        """Reports a running call. `output` is all of it so far; `waiting` says that it needs a person's permission."""
        so_far = None if output is None else text_of(output)[-_PROGRESS_LENGTH:]
        self._session._send("tool_progress", call_id=self.id, output=so_far, waiting=bool(waiting))

    def __enter__(self) -> Self:
        self._session._send("tool_call", call_id=self.id, tool=text_of(self._name), arguments=self._arguments)
        return self

    def __exit__(
        self, _kind: type[BaseException] | None, error: BaseException | None, _trace: TracebackType | None
    ) -> None:
        outcome = self._outcome if error is None else _after(error, self._outcome)
        self._session._send("tool_result", call_id=self.id, **outcome)


def _after(error: BaseException, outcome: dict[str, Any]) -> dict[str, Any]:
    """The outcome of a call that raised. An exit code that was given outranks the exception."""
    if outcome.get("exit_code") is not None:
        return outcome
    if isinstance(error, subprocess.CalledProcessError):
        printed = "".join(text_of(stream) for stream in (error.stdout, error.stderr) if stream is not None)
        return {"output": printed, "exit_code": error.returncode}
    return {"output": "".join(traceback.format_exception_only(error)).strip(), "is_error": True}
