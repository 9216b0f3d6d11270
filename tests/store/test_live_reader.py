import asyncio
import json

from redis.exceptions import ResponseError

from followspot.store.live import LiveReader
from tests.support.events import run
from tests.support.folding import commit, partition_of


async def test_viewers_share_a_read_and_a_damaged_session_fails_only_its_own(connection, redis_server):
    sessions = ["first", "damaged", "last"]
    commit(partition_of(connection), [event for session in sessions for event in run(session, f"{session}-call")])
    reader = LiveReader(connection)
    await reader.frame_after("first", None)
    redis_server.client.hset(connection.keys.sessions, "damaged", b"{")
    redis_server.client.config_resetstat()

    first, damaged, last = await asyncio.gather(
        *(reader.frame_after(session, None) for session in sessions), return_exceptions=True
    )

    assert isinstance(damaged, ResponseError)
    assert [json.loads(frame.text)["actions"][0]["id"] for frame in (first, last)] == ["first-call", "last-call"]
    assert redis_server.client.info("commandstats")["cmdstat_evalsha"]["calls"] == 1
