"""The connection of `tail` to the server."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote, urlencode

import httpx
import msgspec
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from followspot.errors import FollowspotError, Unavailable
from followspot.rows import ActionRow, FeedRow, MessageRow, SessionRow
from followspot.util.retry import backoff
from followspot_cli.remote.address import Remote
from followspot_cli.remote.http import client_for, refused, tls_for, unreachable
from followspot_cli.terminal import remark

_TIMEOUT = 10
_TICK = 0.1
_POLL_INTERVAL = 0.5


class Frame(msgspec.Struct):
    """A snapshot or an update from the live feed."""

    type: str
    cursor: str | None = None
    session: SessionRow | None = None
    actions: list[ActionRow] = []
    messages: list[MessageRow] = []
    children: list[SessionRow] = []

    @property
    def feed(self) -> list[FeedRow]:
        rows: list[FeedRow] = [*self.actions, *self.messages]
        return sorted(rows, key=lambda row: row.position)


class Link:
    """Reads a session's live feed. Once the server has answered, it reconnects after every break."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._http = client_for(remote, _TIMEOUT)
        self._notice = ""

    def __enter__(self) -> Self:
        """A wrong address or token is an error, and not something to wait for."""
        self._newest()
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def newest_session(self) -> str:
        while True:
            with suppress(Unavailable):
                if sessions := self._newest():
                    return sessions[0].id
            self._tell("Waiting for a session.")
            time.sleep(_POLL_INTERVAL)

    def frames(self, session_id: str, settled_up_to: Callable[[], int | None]) -> Iterator[Frame | None]:
        """None comes whenever nothing else has for a moment. Rows that a later snapshot skips are fetched."""
        cursor, failures = None, 0
        while True:
            try:
                for frame in self._connected(session_id, cursor):
                    if frame is not None and frame.type == "snapshot" and (start := settled_up_to()) is not None:
                        self._fill(frame, session_id, start)
                    cursor, failures = frame.cursor if frame else cursor, 0
                    yield frame
            except Unavailable:
                self._tell("The connection is lost. Trying again.")
                failures += 1
                time.sleep(backoff(failures, longest=2))

    def output_of(self, session_id: str, call_id: str) -> str:
        """What a command printed, or nothing if that cannot be had just now."""
        url = f"{self._remote.url}/page/{_path(session_id)}/action"  # the API has only the raw result
        with suppress(httpx.HTTPError):
            for sheet in ("output", "result"):  # a call that names no command has only the second
                answer = self._http.get(url, params={"id": call_id, "sheet": sheet, "download": ""})
                if answer.is_success:
                    return answer.text
        return ""

    def _connected(self, session_id: str, cursor: str | None) -> Iterator[Frame | None]:
        url = f"ws{self._remote.url.removeprefix('http')}/api/v1/{_path(session_id)}/live"
        try:
            with connect(
                f"{url}?{urlencode({'after': cursor})}" if cursor else url,
                additional_headers=self._remote.headers,
                ssl=tls_for(self._remote),
                proxy=None if self._remote.is_local else True,
                max_size=None,
                close_timeout=0.2,
            ) as socket:
                while True:
                    try:
                        yield self._frame_in(socket.recv(_TICK), session_id)
                    except TimeoutError:
                        yield None
        except InvalidStatus as refusal:
            answer = httpx.Response(refusal.response.status_code, json={"error": "no websocket"})
            raise refused(self._remote, answer) from None
        except (OSError, WebSocketException) as error:
            raise unreachable(self._remote, error) from None

    def _frame_in(self, text: str | bytes, session_id: str) -> Frame | None:
        try:
            given = msgspec.json.decode(text, type=dict)
            frame = msgspec.convert(given, Frame) if given.get("type") in ("snapshot", "update") else None
        except msgspec.DecodeError as error:
            raise FollowspotError(f"{self._remote.url} sent a frame that this version cannot read: {error}") from None
        if frame is not None:
            self._tell("" if frame.session else f"Waiting for the session {session_id}.")
        return frame

    def _fill(self, snapshot: Frame, session_id: str, start: int) -> None:
        end = min((row.position for row in snapshot.feed), default=0)
        for page in range(start, end, 1000):
            rows = self._get(f"{_path(session_id)}/feed", "feed", list[FeedRow], page=page, limit=min(end - page, 1000))
            snapshot.actions += (row for row in rows if isinstance(row, ActionRow))
            snapshot.messages += (row for row in rows if isinstance(row, MessageRow))

    def _newest(self) -> list[SessionRow]:
        sessions: list[SessionRow] = self._get("sessions", "sessions", list[SessionRow], limit=1)
        return sessions

    def _get(self, path: str, field: str, shape: Any, **query: int) -> Any:
        try:
            answer = self._http.get(f"{self._remote.url}/api/v1/{path}", params=query)
        except httpx.HTTPError as error:
            raise unreachable(self._remote, error) from None
        try:
            return msgspec.convert(answer.json()[field], shape)
        except (ValueError, LookupError, TypeError):
            raise refused(self._remote, answer) from None

    def _tell(self, notice: str) -> None:
        if notice and notice != self._notice:
            remark(notice)
        self._notice = notice


def _path(session_id: str) -> str:
    """Dots are escaped too, or an id of `..` would be taken for a step up."""
    return "sessions/" + quote(session_id, safe="", errors="replace").replace(".", "%2E")
