"""Each of these says what is wrong while it lasts, and heals with no restart."""

import resource
import sys
from contextlib import suppress

import pytest
from redis import ResponseError

from tests.support.events import ndjson, run
from tests.support.waiting import eventually


def says(server, cause):
    eventually(lambda: cause in (server.get("status")["trouble"] or ""), f"the status says {cause!r}")
    refused = server.http.post("/api/v1/events", content=ndjson(*run("refused", "c1")))
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert cause in refused.json()["error"]
    assert not server.is_ready()
    assert server.http.get("/healthz").status_code == 200


def heals(server):
    eventually(server.is_ready)
    server.post(*run("s", "after"))
    server.settled("s", 2)
    assert "Traceback" not in server.log


@pytest.fixture
def started(own_server, redis_server):
    own_server.start("--redis", redis_server.url)
    own_server.post(*run("s", "before"))
    return own_server


def test_redis_is_down(started, redis_server):
    redis_server.client.config_set("appendfsync", "always")  # else a busy disk puts off its last writes
    redis_server.kill()
    says(started, "cannot be reached")
    assert started.http.get("/api/v1/sessions/s").status_code == 503

    redis_server.start()
    heals(started)


def test_redis_is_out_of_memory(started, redis_server):
    started.settled("s", 1)
    redis_server.client.config_set("maxmemory", 1)
    says(started, "out of memory")
    assert started.session("s")["counts"]["actions"] == 1

    redis_server.client.config_set("maxmemory", 0)
    heals(started)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change the limits of a running process")
def test_the_disk_is_full(started, redis_server):
    """A limit on the size of Redis's files fails its writes as a full disk does."""
    started.settled("s", 1)
    resource.prlimit(redis_server.popen.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    with suppress(ResponseError):
        redis_server.client.set("the write that finds out", 1)
    says(started, "disk")

    resource.prlimit(redis_server.popen.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    heals(started)


def test_a_redis_that_can_lose_events_gets_a_warning(own_server, redis_server):
    redis_server.client.config_set("appendonly", "no")

    own_server.start("--redis", redis_server.url)

    assert "set appendonly yes" in own_server.log
