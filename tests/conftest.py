import signal
import uuid

import pytest
from hypothesis import HealthCheck, settings

from followspot.store.redis.connection import Connection
from tests.support.processes import RedisServer
from tests.support.server import Server

pytest_plugins = ["tests.support.kafka", "tests.support.postgres"]

# A shell's background job ignores Ctrl-C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def scratch_data_folder(tmp_path_factory):
    """Default settings, used in the tests' own process, must not reach the real user's archive."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `serve` for all tests that need no flags. Each keeps to its own sessions: see `session_id`."""
    with Server(tmp_path_factory.mktemp("home")) as shared:
        yield shared.start()


@pytest.fixture
def own_server(tmp_path):
    """A `serve` for this test alone, not yet started."""
    with Server(tmp_path / "home") as own:
        yield own


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path / "redis") as own:
        yield own.start()


@pytest.fixture
async def connection(redis_server):
    async with Connection(redis_server.url) as opened:
        yield opened


@pytest.fixture
def session_id():
    return f"s-{uuid.uuid4().hex[:12]}"
