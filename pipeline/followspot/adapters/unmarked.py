"""What stands in for a beginning or an end that a recording does not mark."""

from collections.abc import Iterable, Iterator

from followspot.events import Event, SessionInfo

QUIET_END = 5.0
"""Seconds of quiet after a reply with no calls that end its turn. A reply may be written a moment before its calls."""


class Introducer:
    """Only a recording's first line names its agent, and that line may have been cut off."""

    def __init__(self, agent: str) -> None:
        self._agent: str | None = agent

    def introduced(self, events: Iterable[Event]) -> Iterable[Event]:
        return events if self._agent is None else self._from_the_first(events)

    def _from_the_first(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            agent, self._agent = self._agent, None
            if agent and not (isinstance(event, SessionInfo) and event.agent):
                yield SessionInfo(session_id=event.session_id, agent=agent, time=event.time)
            yield event
