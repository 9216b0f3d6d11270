"""What can go wrong. Each fault strikes while events flow, shows that it was felt, and is mended."""

import shutil
import signal

from tests.faults.rig import TIMEOUT
from tests.faults.traffic import POSTS_IN_A_SURGE
from tests.support.events import info, ndjson
from tests.support.waiting import eventually

SURGES_IN_A_FAULT = 3
"""No fault takes more."""


def worker_killed(rig, sender, chance):
    worker = chance.choice(rig.workers)
    _in_mid_flow(sender, chance)
    worker.kill()
    _flow_and_fold(rig, sender)
    sender.surge()
    rig.launch(worker)
    rig.wait_until_shared_out(rig.workers)


def worker_joins_and_leaves(rig, sender, chance):
    sender.surge()
    rig.launch(rig.spare_worker)
    sender.surge()
    rig.wait_until_shared_out([*rig.workers, rig.spare_worker])
    _in_mid_flow(sender, chance)
    assert rig.spare_worker.stop() == 0
    rig.wait_until_shared_out(rig.workers)


def worker_frozen(rig, sender, chance):
    """At the worst moment: its commit is on the way, and arrives when the other worker has gone far past it."""
    worker = chance.choice(rig.workers)
    gate = rig.gates[worker]
    _flow_and_fold(rig, sender)
    gate.hold_next_commit()
    sender.surge()
    assert gate.holding.wait(TIMEOUT), "the worker did not commit"
    worker.popen.send_signal(signal.SIGSTOP)
    _flow_and_fold(rig, sender)
    worker.popen.send_signal(signal.SIGCONT)
    gate.let_it_through()
    rig.wait_until_shared_out(rig.workers)


def gateway_killed(rig, sender, chance):
    gateway = chance.choice(rig.gateways)
    _in_mid_flow(sender, chance)
    gateway.kill()
    sender.surge()
    sender.wait()
    rig.launch(gateway)


def gateway_drained(rig, sender, chance):
    gateway = chance.choice(rig.gateways)
    _in_mid_flow(sender, chance)
    assert gateway.stop() == 0
    sender.surge()
    rig.launch(gateway)


def redis_killed(rig, sender, chance):
    _in_mid_flow(sender, chance)
    rig.redis.kill()
    sender.surge()
    _until_nothing_is_ready(rig)
    eventually(lambda: _post_elsewhere(rig.gateways[0]) == 503, "a post is answered with 503")
    assert {_post_elsewhere(rig.gateways[0]) for _ in range(20)} == {503}, "and so are all that follow"
    rig.start_redis()
    rig.wait_until_ready()


def redis_out_of_memory(rig, sender, chance):
    _in_mid_flow(sender, chance)
    rig.redis.client.config_set("maxmemory", 1)
    sender.surge()
    _until_nothing_is_ready(rig)
    if rig.broker:
        sender.wait()  # Kafka goes on taking events
    else:
        eventually(lambda before=sender.deferred: sender.deferred > before, "a post is answered with 503")
    rig.redis.client.config_set("maxmemory", 0)
    rig.wait_until_ready()


def redis_restored_from_an_older_copy(rig, sender, chance):
    redis, copy = rig.redis, rig.folder / "copy"
    _in_mid_flow(sender, chance)
    redis.client.bgrewriteaof()
    eventually(lambda: not redis.client.info("persistence")["aof_rewrite_in_progress"], "Redis has saved", TIMEOUT)
    shutil.copytree(redis.folder, copy)
    _flow_and_fold(rig, sender)
    redis.kill()
    shutil.rmtree(redis.folder)
    copy.rename(redis.folder)
    rig.start_redis()
    if chance.random() < 0.5:  # with no new event to commit, workers must notice by themselves
        sender.surge()
    rig.wait_until_ready()


def broker_killed(rig, sender, chance):
    _in_mid_flow(sender, chance)
    deferred = sender.deferred
    rig.broker.kill()
    sender.surge()
    eventually(lambda: sender.deferred > deferred, "a post is answered with 503")
    assert not rig.gateways[0].is_ready()
    rig.broker.start()
    rig.wait_until_ready()
    _flow_and_fold(rig, sender)
    rig.wait_until_shared_out(rig.workers)


ON_EITHER_LOG = [
    worker_killed,
    worker_joins_and_leaves,
    worker_frozen,
    gateway_killed,
    gateway_drained,
    redis_killed,
    redis_out_of_memory,
]
ON_KAFKA = [*ON_EITHER_LOG, redis_restored_from_an_older_copy, broker_killed]
"""An older copy of Redis has an older Redis stream too, so only Kafka can make up for it."""


def _in_mid_flow(sender, chance):
    sender.surge()
    sender.wait(left=chance.randrange(2, POSTS_IN_A_SURGE - 2))


def _flow_and_fold(rig, sender):
    sender.surge()
    sender.wait()
    rig.wait_until_folded()


def _post_elsewhere(gateway):
    return gateway.http.post("/api/v1/events", content=ndjson(info("bystander"))).status_code


def _until_nothing_is_ready(rig):
    eventually(lambda: not any(server.is_ready() for server in (*rig.gateways, *rig.workers)), "/readyz fails")
