import pytest

from followspot.store.connection import Connection


@pytest.fixture
async def connection(redis_server):
    async with Connection(redis_server.url) as opened:
        yield opened
