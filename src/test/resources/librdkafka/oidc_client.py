"""Writes and reads through librdkafka until both clients have outlived several tokens."""

import logging
import sys
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

servers, topic, token_url, client_id, secret = sys.argv[1:]


class Reauthentications(logging.Handler):
    """Counts those that succeed. librdkafka tells of them only in its debug log."""

    def __init__(self):
        super().__init__()
        self.under_way = set()
        self.count = 0

    def emit(self, record):
        line = record.getMessage()
        broker, _, change = line.partition(": Broker changed state ")
        if change.endswith("-> REAUTH"):
            self.under_way.add(broker)
        elif broker in self.under_way and change.endswith(("-> UP", "-> DOWN")):
            self.under_way.remove(broker)
            self.count += change.endswith("-> UP")


def settings(counter):
    logger = logging.Logger("librdkafka")
    logger.addHandler(counter)
    return {
        "bootstrap.servers": servers,
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "OAUTHBEARER",
        "sasl.oauthbearer.method": "oidc",
        "sasl.oauthbearer.token.endpoint.url": token_url,
        "sasl.oauthbearer.client.id": client_id,
        "sasl.oauthbearer.client.secret": secret,
        "enable.metrics.push": False,
        "debug": "broker",
        "logger": logger,
    }


writer, reader = Reauthentications(), Reauthentications()
producer = Producer({**settings(writer), "enable.idempotence": True})
consumer = Consumer({**settings(reader), "group.id": "unused", "enable.auto.commit": False, "fetch.wait.max.ms": 50})
consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
sent, read = [], []
deadline = time.monotonic() + 60
while min(writer.count, reader.count) < 2 or len(read) < len(sent):
    assert time.monotonic() < deadline, (writer.count, reader.count, len(sent), len(read))
    if min(writer.count, reader.count) < 2:
        sent.append(b"record %d" % len(sent))
        producer.produce(topic, sent[-1])
        producer.flush(10)
    for message in consumer.consume(100, 0.1):
        assert not message.error(), message.error()
        read.append(message.value())
assert read == sent, (sent, read)
consumer.close()
