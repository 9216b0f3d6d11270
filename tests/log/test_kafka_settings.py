"""Reaching a cluster, with TLS and SASL, and being told why not."""

import subprocess

import pytest

from followspot.errors import FollowspotError
from followspot_cli.server import kafka
from tests.log.support import opened, records
from tests.support.kafka import Broker
from tests.support.processes import followspot, free_port
from tests.support.programs import program


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The settings for each listener of a broker that wants a certificate on one, and a password on the other."""
    folder = tmp_path_factory.mktemp("guarded")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 1"
    own = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request.split(), *own], check=True, capture_output=True)
    (folder / "both.pem").write_bytes(key.read_bytes() + certificate.read_bytes())
    tls, sasl = (f"127.0.0.1:{free_port()}" for _ in range(2))
    with Broker(folder) as broker:
        broker.start(
            f"listeners=PLAINTEXT://{broker.address},CONTROLLER://127.0.0.1:{broker.port + 1},"
            f"SSL://{tls},SASL_SSL://{sasl}",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={folder / 'both.pem'}",
            "ssl.truststore.type=PEM",
            f"ssl.truststore.location={certificate}",
            "listener.name.ssl.ssl.client.auth=required",
            "sasl.enabled.mechanisms=PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config="
            'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="open sesame";',
        )
        login = {"kafka_sasl": "PLAIN", "kafka_username": "ann", "kafka_password": "open sesame"}
        trust = {"kafka_tls": True, "kafka_ca_file": str(certificate)}
        yield {
            "tls": {"kafka": tls, **trust, "kafka_cert_file": str(certificate), "kafka_key_file": str(key)},
            "sasl": {"kafka": sasl, **trust, **login},
        }


async def refusal(**settings):
    with pytest.raises(FollowspotError) as caught:
        async with opened(folding=False, **settings):
            pass
    return str(caught.value)


@pytest.mark.parametrize("listener", ["tls", "sasl"])
async def test_records_go_round_through_a_guarded_listener(guarded, listener, redis_server, topic):
    payloads = [b"small", bytes(1_000_000)]
    async with opened(redis=redis_server.url, topic=topic, kafka_partitions=1, **guarded[listener]) as follower:
        await follower.log.append(records("s", *payloads))
        assert await follower.to_the_end() == payloads


@pytest.mark.parametrize(
    ("listener", "mistake", "told"),
    [
        ("tls", {"kafka_ca_file": ""}, "certificate that cannot be trusted"),
        ("tls", {"kafka_cert_file": "", "kafka_key_file": ""}, "--kafka-cert-file"),
        ("tls", {"kafka_tls": False, "kafka_ca_file": "", "kafka_cert_file": "", "kafka_key_file": ""}, "--kafka-tls"),
        ("tls", {"kafka_ca_file": "/absent.pem"}, "--kafka-ca-file /absent.pem: No such file"),
        ("tls", {"kafka_key_file": __file__}, "not unencrypted PEM"),
        ("sasl", {"kafka_password": "guess"}, "refused the user name or password"),
        ("sasl", {"kafka_password": ""}, "FOLLOWSPOT_KAFKA_PASSWORD"),
        ("sasl", {"kafka_sasl": "SCRAM-SHA-256"}, "does not offer this kind of SASL"),
        ("sasl", {"kafka_sasl": "none", "kafka_username": ""}, "--kafka-sasl"),
    ],
)
async def test_a_mistake_in_tls_or_sasl_is_named(guarded, redis_server, listener, mistake, told):
    assert told in await refusal(redis=redis_server.url, **guarded[listener] | mistake)


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        ({"kafka": "http://127.0.0.1:1"}, "not of the form kafka://HOST:PORT"),
        ({"kafka": "127.0.0.1:port"}, "not of the form kafka://HOST:PORT"),
        ({"kafka": "kafka://ann:secret@127.0.0.1"}, "takes no user or password"),
        ({"topic": "two words"}, "cannot name a topic"),
        ({"kafka_replicas": 3}, "would not create the topic"),
    ],
)
async def test_a_setting_that_cannot_work_is_named(broker, redis_server, topic, mistake, told):
    assert told in await refusal(**{"redis": redis_server.url, "kafka": broker.url, "topic": topic} | mistake)


@pytest.mark.parametrize(
    ("setting", "told"), [({"cleanup_policy": "compact"}, "is compacted"), ({"max_message_bytes": 9}, "9 bytes")]
)
async def test_a_topic_that_would_lose_events_is_refused(broker, redis_server, topic, setting, told):
    broker.create_topic(topic, 1, **setting)
    assert told in await refusal(redis=redis_server.url, kafka=broker.url, topic=topic)


async def test_a_store_keeps_to_its_topic_and_its_cluster(broker, guarded, redis_server, topic):
    settings = {"redis": redis_server.url, "kafka": f"127.0.0.1:{free_port()}, {broker.url}", "topic": topic}
    async with opened(folding=False, **settings):
        pass
    for other in ({"topic": topic + "-2"}, guarded["tls"]):
        assert f"was filled from the topic {topic} (12 partitions" in await refusal(**settings | other)


async def test_without_the_extra_it_says_how_to_get_it(redis_server, monkeypatch):
    monkeypatch.setattr(kafka, "distributions", lambda name: [])
    assert 'pip install ".[kafka]"' in await refusal(redis=redis_server.url, kafka=f"127.0.0.1:{free_port()}")


def test_a_broker_that_is_not_there_takes_one_line(redis_server, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    done = followspot(tmp_path, "worker", "--redis", redis_server.url, "--kafka", address)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.endswith(f"Kafka at {address} cannot be reached: the connection was refused")
