"""Each of these says what is wrong while it lasts, and heals with no restart."""

import os
import resource
import sys

import pytest

from tests.support.events import ndjson, run
from tests.support.processes import RedisServer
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
    redis_server.client.config_set("appendfsync", "no")  # else a busy disk puts off the write
    resource.prlimit(redis_server.popen.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    finds_out = started.http.post("/api/v1/events", content=ndjson(*run("unsaved", "c1")))
    assert finds_out.status_code == 503, "an event that is only in memory was acknowledged"
    says(started, "disk")

    resource.prlimit(redis_server.popen.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    heals(started)


def test_a_redis_that_can_lose_events_gets_a_warning(own_server, redis_server):
    redis_server.client.config_set("appendonly", "no")

    own_server.start("--redis", redis_server.url)

    assert "set appendonly yes" in own_server.log


def test_after_a_failover_it_goes_where_the_address_now_leads(own_server, tmp_path):
    """A link to a socket stands for the name in DNS: open connections stay where they were."""
    address = tmp_path / "primary"
    with RedisServer(tmp_path / "a") as old, RedisServer(tmp_path / "b") as new:
        old.start("--unixsocket", old.folder / "s", "--repl-diskless-sync-delay", 0)
        new.start("--unixsocket", new.folder / "s", "--replicaof", "127.0.0.1", old.port)
        address.symlink_to(old.folder / "s")
        own_server.start("--redis", f"unix://{address}")
        own_server.post(*run("s", "before"))
        own_server.settled("s", 1)
        eventually(lambda: new.client.keys("*rows:s"), "the replica has the session")

        new.client.replicaof("no", "one")
        old.client.replicaof("127.0.0.1", old.port + 1)  # where nothing listens, so that it gets no later write
        says(own_server, "read-only replica")
        address.unlink()
        address.symlink_to(new.folder / "s")

        heals(own_server)


def test_a_redis_that_refuses_memory_and_config_is_folded_and_measured(own_server, redis_server):
    own_server.start("--redis", redis_server.url)
    own_server.post(*run("s", "before", output=os.urandom(100_000).hex()))
    own_server.settled("s", 1)
    own_server.stop()
    redis_server.client.execute_command("ACL SETUSER default -memory -config")

    own_server.start("--redis", redis_server.url)

    eventually(lambda: 100_000 < own_server.metric("followspot_stored_bytes") < 500_000, "the session is measured")
    heals(own_server)
