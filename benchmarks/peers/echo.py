"""The least that a committed answer can take: librdkafka, one transaction a slot, and no job."""

import sys

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from benchmarks.speed import PARTITIONS


def main(broker: str, prefix: str) -> None:
    kafka = {"bootstrap.servers": broker, "retry.backoff.ms": 2}
    consumer = Consumer(kafka | {"group.id": prefix, "enable.auto.commit": False})
    topic = f"{prefix}.events"
    consumer.assign([TopicPartition(topic, own, OFFSET_BEGINNING) for own in range(PARTITIONS)])
    producer = Producer(kafka | {"transactional.id": prefix, "linger.ms": 0})
    producer.init_transactions()
    while True:
        message = consumer.poll()
        event = orjson.loads(message.value())
        if event["type"] == "slot":
            answer = orjson.dumps({"zone_id": event["zone_id"], "valid_from": event["timestamp"]})
            producer.begin_transaction()
            producer.produce(f"{prefix}.surcharges", answer, message.key(), message.partition())
            producer.commit_transaction()


if __name__ == "__main__":
    main(*sys.argv[1:])
