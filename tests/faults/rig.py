"""An installation of real processes: two workers and two gateways on one Redis, with or without Kafka."""

import uuid
from contextlib import ExitStack

from tests.alerts.receiver import Receiver
from tests.faults.gate import Gate
from tests.support.processes import RedisServer
from tests.support.server import Server
from tests.support.waiting import eventually

PARTITIONS = 6
TIMEOUT = 90
# No storm is summed up, so that notices can be compared one by one.
_SETTINGS = "[alerts]\nstorm_cap = 1000000\n"
_PUBLIC_URL = "http://localhost"  # the links in notices are compared too


class Installation(ExitStack):
    def __init__(self, folder):
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.webhook = folder, self.enter_context(Receiver())
        (folder / "config.toml").write_text(_SETTINGS)
        self.flags = ["--config", folder / "config.toml", "--notify", self.webhook.url, "--public-url", _PUBLIC_URL]
        self.gateways = []

    def wait_until_folded(self):
        """All that has been acknowledged so far."""
        eventually(lambda: self.gateways[0].get("status")["backlog"] == 0, "the backlog is empty", TIMEOUT)


class Undisturbed(Installation):
    """One `serve`, to which nothing happens."""

    def start(self):
        self.gateways = [self.enter_context(Server(self.folder)).start(*self.flags)]
        return self


class Rig(Installation):
    def __init__(self, folder, broker=None, **variables):
        super().__init__(folder)
        self.broker, self._variables, self.gates = broker, variables, {}
        if broker:
            self.flags += ["--kafka", broker.url, "--topic", uuid.uuid4().hex, "--kafka-partitions", PARTITIONS]
        self.redis = self.enter_context(RedisServer(folder / "redis"))
        self.gateways = [self.enter_context(Server(folder, "gateway")) for _ in range(2)]
        *self.workers, self.spare_worker = [self.enter_context(Server(folder, "worker")) for _ in range(3)]
        for worker in self.workers:
            self.gates[worker] = self.enter_context(Gate(self.redis.port))

    def start(self):
        self.start_redis()
        self.launch(*self.gateways, *self.workers)
        self.wait_until_shared_out(self.workers)
        return self

    def start_redis(self):
        # With Kafka, Redis may lose its last writes. Without, it holds the only copy of the log.
        self.redis.start("--appendfsync", "everysec" if self.broker else "always", "--auto-aof-rewrite-percentage", 0)

    def launch(self, *servers):
        for server in servers:
            redis = self.gates.get(server, self.redis)
            server.start(*self.flags, "--redis", redis.url, wait=False, **self._variables)
        self.wait_until_ready(servers)

    def wait_until_ready(self, servers=None):
        for server in servers or (*self.gateways, *self.workers):
            server.wait_until(server.is_ready, "/readyz answers 200", TIMEOUT)

    def wait_until_shared_out(self, workers):
        """Without Kafka there is one partition, and all workers race for it."""
        share = PARTITIONS / len(workers) if self.broker else 1
        for worker in workers:
            worker.wait_until(
                lambda worker=worker: worker.metric("followspot_partitions_assigned") == share,
                f"it folds {share} partitions",
                TIMEOUT,
            )
