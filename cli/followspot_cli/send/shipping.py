"""Posts events to a server, labelled and masked as asked."""

import gzip
import logging
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

import httpx
import msgspec

from followspot import limits
from followspot.events import Event, SessionInfo
from followspot.masking import Masker
from followspot.sources.parsing.records import Rejected
from followspot_cli.remote.address import Remote
from followspot_cli.remote.http import client_for, refused, unreachable

logger = logging.getLogger(__name__)

_REQUEST_BYTES = 4 * limits.MIB
_COMPRESS_FROM_BYTES = 1024
_TIMEOUT = httpx.Timeout(30, connect=5)


class _Answer(msgspec.Struct):
    accepted: int
    rejected: list[Rejected] = []


class Shipper:
    """A blocking client of one server's /api/v1/events."""

    def __init__(self, remote: Remote, labels: Mapping[str, str], masker: Masker | None) -> None:
        self.accepted = 0
        self._remote, self._labels, self._masker = remote, dict(labels), masker
        self._labels_id = "labels-" + blake2b(msgspec.msgpack.encode(labels), digest_size=8).hexdigest()
        self._labelled: set[str] = set()
        self._client = client_for(remote, _TIMEOUT)

    def close(self) -> None:
        self._client.close()

    def ship(self, events: Sequence[Event], *, followed: bool = False) -> None:
        """Posts events. Raises Unavailable if it is worth trying again, and FollowspotError if it is not."""
        lines = [msgspec.json.encode(self._masked(event)) for event in self._with_labels(events)]
        self.accepted += self._post(f"{self._remote.url}/api/v1/events{'?followed=true' if followed else ''}", lines)
        self._labelled.update(event.session_id for event in events)

    def _masked(self, event: Event) -> Event:
        return self._masker.event(event) if self._masker else event

    def _with_labels(self, events: Sequence[Event]) -> Iterator[Event]:
        """Puts the labels ahead of each session's events, so that alert rules can match on them."""
        done: set[str] = set()
        for event in events:
            session_id = event.session_id
            if self._labels and session_id not in done and (session_id not in self._labelled or _opens(event)):
                done.add(session_id)
                yield SessionInfo(
                    session_id=session_id,
                    id=self._labels_id,
                    labels=self._labels,
                    time=event.time,
                    backfill=event.backfill,
                )
            yield event

    def _post(self, url: str, lines: list[bytes]) -> int:
        """How many were accepted. Too much for one request, here or for a proxy on the way, goes as two halves."""
        if len(lines) == 1 or sum(map(len, lines)) <= _REQUEST_BYTES:
            response = self._request(url, b"\n".join([*lines, b""]))
            if response.status_code != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                return self._accepted_in(response)
        if len(lines) == 1:
            logger.warning("an event of %d bytes is too large for the server, or for a proxy before it", len(lines[0]))
            return 0
        return self._post(url, lines[: len(lines) // 2]) + self._post(url, lines[len(lines) // 2 :])

    def _request(self, url: str, body: bytes) -> httpx.Response:
        headers = {"Content-Type": "application/x-ndjson"}
        if len(body) >= _COMPRESS_FROM_BYTES and not self._remote.is_local:
            body, headers["Content-Encoding"] = gzip.compress(body, compresslevel=1), "gzip"
        try:
            return self._client.post(url, content=body, headers=headers)
        except httpx.HTTPError as error:
            raise unreachable(self._remote, error) from error

    def _accepted_in(self, response: httpx.Response) -> int:
        try:
            answer = msgspec.json.decode(response.content, type=_Answer)
        except (ValueError, msgspec.DecodeError):
            raise refused(self._remote, response) from None
        for rejected in answer.rejected:
            logger.warning("the server rejected an event: %s", rejected.reason)
        return answer.accepted


def _opens(event: Event) -> bool:
    return isinstance(event, SessionInfo) and event.agent is not None
