"""The fixture `kafka`: one broker for the whole session, since a JVM is slow to start."""

import pytest
from certificates import certificate

from harness.kafka import Broker, held_port

SMALL_JVM = "-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
USER, PASSWORD = "reader", "s3cret-word"
LOGIN = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
SCRAM_LOGIN = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


@pytest.fixture(scope="session")
def kafka_session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    pem, key = certificate(folder, "broker", hosts="IP:127.0.0.1,DNS:localhost")
    key.write_text(key.read_text() + pem.read_text())
    with held_port() as holder:
        secure = f"127.0.0.1:{holder.getsockname()[1]}"
        settings = [
            f"listeners=PLAINTEXT://127.0.0.1:{{0}},CONTROLLER://127.0.0.1:{{1}},SASL_SSL://{secure}",
            "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
            "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256",
            f"listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={SCRAM_LOGIN}",
            f"listener.name.sasl_ssl.plain.sasl.jaas.config={LOGIN}",
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={key}",
            "auto.create.topics.enable=false",
            "group.min.session.timeout.ms=1000",
            "log.cleaner.dedupe.buffer.size=4000000",
            "offsets.topic.num.partitions=1",
            "transaction.state.log.num.partitions=1",
        ]
        with Broker(folder, settings, SMALL_JVM) as broker:
            # The same broker, through TLS and SASL.
            broker.secure_address = secure
            broker.secure_properties = {
                "security.protocol": "sasl_ssl",
                "ssl.ca.location": str(pem),
                "sasl.mechanism": "PLAIN",
                "sasl.username": USER,
                "sasl.password": PASSWORD,
            }
            yield broker


@pytest.fixture
def kafka(kafka_session):
    """The broker, running even if an earlier test left it stopped."""
    if kafka_session.process.poll() is not None:
        kafka_session.start()
    return kafka_session
