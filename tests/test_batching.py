import asyncio

import pytest

from followspot.batching import Batcher


class Wire:
    def __init__(self):
        self.batches, self.answers = asyncio.Queue(), asyncio.Queue()

    async def send(self, items):
        self.batches.put_nowait(items)
        if error := await self.answers.get():
            raise error


async def test_what_comes_meanwhile_goes_together_and_shares_its_fate():
    wire = Wire()
    batcher = Batcher(wire.send)
    first = asyncio.create_task(batcher.send([1]))
    assert await wire.batches.get() == [1]
    second, abandoned = (asyncio.create_task(batcher.send(items)) for items in ([2, 3], [4]))

    wire.answers.put_nowait(None)
    await first
    assert await wire.batches.get() == [2, 3, 4]
    abandoned.cancel()
    wire.answers.put_nowait(OSError("down"))

    with pytest.raises(OSError, match="down"):
        await second
    wire.answers.put_nowait(None)
    await batcher.send([5])
    assert wire.batches.get_nowait() == [5]
