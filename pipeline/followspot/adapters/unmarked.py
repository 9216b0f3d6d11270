"""What stands in for a beginning or an end that a recording does not mark."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from followspot.adapters.base import Adapter, Origin
from followspot.events import Event, SessionInfo
from followspot.util.jsontext import JsonObject

QUIET_END = 5.0
"""Seconds of quiet after a reply with no calls that end its turn. A reply may be written a moment before its calls."""


class IntroducingAdapter(Adapter):
    """An adapter that names its agent itself, since the recording's first line, which does, may have been cut off."""

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._is_introduced = False

    def read(self, record: JsonObject) -> Iterable[Event]:
        events = self._events_of(record)
        return events if self._is_introduced else self._introduced(events)

    @abstractmethod
    def _events_of(self, record: JsonObject) -> Iterable[Event]:
        """As `Adapter.read`."""

    def _introduced(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            is_first, self._is_introduced = not self._is_introduced, True
            if is_first and not (isinstance(event, SessionInfo) and event.agent):
                yield SessionInfo(session_id=event.session_id, agent=self.name, time=event.time)
            yield event
