"""Reads history in a child process, so that a large import has a second core and leaves no memory behind."""

import os
import sys
from pathlib import Path

import msgspec

from followspot.child import Child, answer_parent
from followspot.sources.reader import Step, reason_of
from followspot.sources.readers import Order, Readers

_FILES_UNDER_WAY = 8
_NICENESS = 5


class Importer(Child):
    def __init__(self) -> None:
        super().__init__(__name__)
        self._decoder: msgspec.msgpack.Decoder[Step | str] = msgspec.msgpack.Decoder(Step | str)

    async def step(self, order: Order) -> Step:
        """Raises OSError as a reader does, or ChildLost."""
        answer = self._decoder.decode(await self.ask(msgspec.msgpack.encode(order, enc_hook=os.fsencode)))
        if isinstance(answer, str):
            raise OSError(answer)
        return answer


def _serve() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    readers = Readers(_FILES_UNDER_WAY)
    decoder = msgspec.msgpack.Decoder(Order, dec_hook=lambda _, name: Path(os.fsdecode(name)))

    def answer(order: bytes) -> bytes:
        try:
            return msgspec.msgpack.encode(readers.step(decoder.decode(order)))
        except OSError as error:
            return msgspec.msgpack.encode(reason_of(error))

    answer_parent(answer)


if __name__ == "__main__":
    _serve()
