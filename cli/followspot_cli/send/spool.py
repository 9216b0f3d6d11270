"""Reads input in a thread of its own, so that a slow or absent server does not hold up the agent that writes it."""

import threading
from collections.abc import Iterable

from followspot import limits
from followspot.sources.inputs import InputChunk

_HELD_BYTES = 64 * limits.MIB
_TAKEN_BYTES = 2 * limits.MIB


class Spool:
    """A bounded buffer of input chunks, filled by its own thread."""

    def __init__(self, chunks: Iterable[InputChunk]) -> None:
        self._held: list[InputChunk] = []
        self._size = 0
        self._ended = self._abandoned = False
        self._failure: Exception | None = None
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._fill, args=[chunks], daemon=True)
        self._reader.start()

    @property
    def is_filling(self) -> bool:
        """Whether the input is still open and there is room for it, so that waiting holds nobody up."""
        return not self._ended and self._size < _HELD_BYTES

    def take(self) -> list[InputChunk]:
        """Waits for chunks and returns them. At the end it returns none, or raises what the reading raised."""
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._ended)
            count = size = 0
            while count < len(self._held) and size < _TAKEN_BYTES:
                size += self._held[count].size
                count += 1
            taken, self._held, self._size = self._held[:count], self._held[count:], self._size - size
            self._changed.notify_all()
        if not taken and self._failure:
            raise self._failure
        return taken

    def drain(self) -> None:
        """Reads the input to its end and keeps none of it."""
        with self._changed:
            self._abandoned, self._held, self._size = True, [], 0
            self._changed.notify_all()
        self._reader.join()

    def _fill(self, chunks: Iterable[InputChunk]) -> None:
        try:
            for chunk in chunks:
                with self._changed:
                    self._changed.wait_for(lambda: self._size < _HELD_BYTES)
                    if not self._abandoned:
                        self._held.append(chunk)
                        self._size += chunk.size
                        self._changed.notify_all()
        except Exception as error:
            self._failure = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()
