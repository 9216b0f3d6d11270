"""A real Kafka broker, from scripts/kafka, and what tests do to its topics from outside."""

import asyncio
import functools
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.processes import Process, free_port
from tests.support.programs import program, unavailable

SCRIPT = Path(__file__).parents[2] / "scripts" / "kafka"
_STARTED = "Kafka Server started"


@functools.cache
def _fetch_jars():
    program("java")
    fetched = subprocess.run([SCRIPT, "--fetch"], capture_output=True, text=True, check=False)
    if fetched.returncode:
        unavailable(fetched.stderr[-500:])


class Broker(Process):
    """It keeps its port and its data over restarts."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder / "kafka.log")
        self.log_file.touch()
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"kafka://{self.address}"

    def start(self, *settings):
        _fetch_jars()
        starts = self.log.count(_STARTED)
        self.launch([SCRIPT, self.port, self.folder, *settings])
        self.wait_until(lambda: self.log.count(_STARTED) > starts, "the broker has started", 120)
        return self

    def __exit__(self, *_):
        self.kill()

    def administer(self, job):
        """Gives what `await job(admin_client)` gives."""
        from aiokafka.admin import AIOKafkaAdminClient

        async def administering():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
            try:
                await admin.start()
                return await job(admin)
            finally:
                await admin.close()

        return _finish(administering())

    def create_topic(self, name, partitions, **settings):
        """Settings have underscores for their dots."""
        from aiokafka.admin import NewTopic

        dotted = {key.replace("_", "."): str(value) for key, value in settings.items()}
        self.administer(lambda admin: admin.create_topics([NewTopic(name, partitions, 1, topic_configs=dotted)]))

    def produce(self, topic, *values, partition=0, headers=None, transaction=None, **options):
        """As an outside program would. `transaction` is "commit" or "abort"."""
        from aiokafka import AIOKafkaProducer

        async def producing():
            own = {"transactional_id": uuid.uuid4().hex} if transaction else {}
            async with AIOKafkaProducer(bootstrap_servers=self.address, **own, **options) as producer:
                if transaction:
                    await producer.begin_transaction()
                await asyncio.gather(
                    *[await producer.send(topic, value, b"key", partition, headers=headers) for value in values]
                )
                if transaction:
                    await getattr(producer, f"{transaction}_transaction")()

        _finish(producing())


def _finish(job):
    with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop
        return thread.submit(asyncio.run, job).result()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One for all tests. Each keeps to its own `topic`, and leaves the broker running."""
    with Broker(tmp_path_factory.mktemp("kafka")) as shared:
        yield shared.start()


@pytest.fixture
def topic():
    return f"t-{uuid.uuid4().hex[:12]}"
