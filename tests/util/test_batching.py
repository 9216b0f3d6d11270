import asyncio

import pytest

from followspot.util.batching import Batcher


class Wire:
    def __init__(self):
        self.batches, self.errors = asyncio.Queue(), asyncio.Queue()

    async def negate(self, numbers):
        self.batches.put_nowait([*numbers])
        if error := await self.errors.get():
            raise error
        return [-number for number in numbers]


async def test_what_comes_meanwhile_goes_together_and_shares_its_fate():
    wire = Wire()
    batcher = Batcher(wire.negate, most=10)
    first = asyncio.create_task(batcher.ask(1))
    assert await wire.batches.get() == [1]
    second, abandoned = (asyncio.create_task(batcher.ask(number)) for number in (2, 3))

    wire.errors.put_nowait(None)
    assert await first == -1
    assert await wire.batches.get() == [2, 3]
    abandoned.cancel()
    wire.errors.put_nowait(OSError("down"))

    with pytest.raises(OSError, match="down"):
        await second
    wire.errors.put_nowait(None)
    assert await batcher.ask(4) == -4


async def test_each_gets_its_own_answer_and_no_batch_is_too_large():
    wire = Wire()
    for _ in range(3):
        wire.errors.put_nowait(None)

    batcher = Batcher(wire.negate, most=2, pause=0.001)

    assert await asyncio.gather(*map(batcher.ask, range(1, 6))) == [-1, -2, -3, -4, -5]
    assert [wire.batches.get_nowait() for _ in range(3)] == [[1, 2], [3, 4], [5]]
