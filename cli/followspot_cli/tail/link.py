"""The connection of `tail` to the server."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import urlencode

import httpx
import msgspec
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from followspot.addresses import session_path
from followspot.errors import FollowspotError, Unavailable
from followspot.rows import ActionRow, FeedRow, MessageRow, SessionRow, VerdictReport
from followspot.util.retry import backoff
from followspot_cli.remote.api import Api
from followspot_cli.remote.http import refused, tls_for, unreachable
from followspot_cli.terminal import remark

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


class _Feed(msgspec.Struct):
    feed: list[FeedRow]


class Link:
    """Reads a session's live feed. Once the server has answered, it reconnects after every break."""

    def __init__(self, api: Api) -> None:
        self._api, self._remote = api, api.remote
        self._notice = ""

    def session_id(self, prefix: str | None) -> str:
        """The id to follow. An unknown prefix is taken for the id of a session to come; with none, it waits for any."""
        found = self._api.session(prefix)  # a wrong address or token is an error, and not something to wait for
        while not (found or prefix):
            self._tell("Waiting for a session.")
            time.sleep(_POLL_INTERVAL)
            with suppress(Unavailable):
                found = self._api.session(None)
        return found.id if found else prefix or ""

    def frames(self, session_id: str, settled_up_to: Callable[[], int | None]) -> Iterator[Frame | None]:
        """Yields frames, and None after each quiet moment. Rows that a later snapshot skips are fetched."""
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
        path = f"page/{session_path(session_id)}/action"  # the API has only the raw result
        with suppress(Unavailable):
            for sheet in ("output", "result"):  # a call that names no command has only the second
                answer = self._api.request(path, id=call_id, sheet=sheet, download="")
                if answer.is_success:
                    return answer.text
        return ""

    def verdict_of(self, session_id: str) -> VerdictReport | None:
        """The session's verdict, or None if it cannot be had just now."""
        with suppress(FollowspotError):
            return self._api.verdict(session_id)
        return None

    def _connected(self, session_id: str, cursor: str | None) -> Iterator[Frame | None]:
        url = f"ws{self._remote.url.removeprefix('http')}/api/v1/{session_path(session_id)}/live"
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
            rows = self._api.get(f"{session_path(session_id)}/feed", _Feed, page=page, limit=min(end - page, 1000)).feed
            snapshot.actions += (row for row in rows if isinstance(row, ActionRow))
            snapshot.messages += (row for row in rows if isinstance(row, MessageRow))

    def _tell(self, notice: str) -> None:
        if notice and notice != self._notice:
            remark(notice)
        self._notice = notice
