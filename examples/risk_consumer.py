"""The reading side of a risk engine: blocks a symbol while its turnover is over a limit.

pip install -r examples/requirements.txt
python3 examples/risk_consumer.py [--brokers HOST:PORT] [--topic NAME] [--latest NAME] [--limit N] [--until-caught-up]
"""

import argparse
import json
import signal
import sys
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, IsolationLevel, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

TIMEOUT_S = 30

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--brokers", default="localhost:9092")
parser.add_argument("--topic", default="ticks.features")
parser.add_argument("--latest", default="ticks.latest")
parser.add_argument("--limit", type=float, default=100_000)
parser.add_argument("--until-caught-up", action="store_true")
options = parser.parse_args()

admin = AdminClient({"bootstrap.servers": options.brokers})
consumer = Consumer(
    {
        "bootstrap.servers": options.brokers,
        "isolation.level": "read_committed",
        # It assigns itself every partition and starts afresh each time, so the group is never used.
        "group.id": "risk-engine",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "error",
        "fetch.wait.max.ms": 100,
    }
)
blocked = {}


def check(record):
    """Each record holds a symbol's whole state, so the newest is all that matters."""
    symbol, notional = record["symbol"], record["notional_1m"]
    # An unknown turnover, as after a change of the window, lifts no block.
    is_over = blocked.get(symbol, False) if notional is None else notional > options.limit
    if is_over != blocked.get(symbol):
        blocked[symbol] = is_over
        action = "block" if is_over else "allow"
        print(f"{action} {json.dumps(symbol)}: notional_1m is {json.dumps(notional)}", flush=True)


def partitions_of(topic):
    metadata = admin.list_topics(timeout=TIMEOUT_S).topics.get(topic)
    if metadata is None:
        sys.exit(f"There is no topic {topic}. Name the app's topics with --topic and --latest.")
    return list(metadata.partitions)


def end_offsets(topic, isolation=IsolationLevel.READ_COMMITTED):
    wanted = {TopicPartition(topic, partition): OffsetSpec.latest() for partition in partitions_of(topic)}
    answers = admin.list_offsets(wanted, isolation_level=isolation, request_timeout=TIMEOUT_S)
    return {place.partition: answer.result().offset for place, answer in answers.items()}


def settle(topic):
    """Waits until every transaction that has written to the topic so far has ended there."""
    written = end_offsets(topic, IsolationLevel.READ_UNCOMMITTED)

    def is_open():
        return any(end < written[partition] for partition, end in end_offsets(topic).items())

    if is_open():
        print(f"waiting for a transaction on {topic}", file=sys.stderr, flush=True)
        while is_open():
            time.sleep(0.1)


def read(topic, offsets, to_the_end=True):
    """Yields the records from these offsets on, by partition, and moves the offsets past them."""
    ends = end_offsets(topic)
    unfinished = set(offsets)
    consumer.assign([TopicPartition(topic, partition, offset) for partition, offset in offsets.items()])
    while unfinished or not to_the_end:
        message = consumer.poll(1)
        if message is None:
            continue
        error, partition = message.error(), message.partition()
        if error and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        offsets[partition] = message.offset() + (0 if error else 1)
        if offsets[partition] >= ends[partition]:
            unfinished.discard(partition)
        if not error and message.value() is not None:
            yield json.loads(message.value())


def main():
    # No gap: the latest values are read after these offsets were noted, so they cover all that lies before them.
    offsets = end_offsets(options.topic)
    settle(options.latest)
    beginnings = dict.fromkeys(partitions_of(options.latest), OFFSET_BEGINNING)
    newest = {record["symbol"]: record for record in read(options.latest, beginnings)}

    # No step back: they may be ahead of the offsets, so nothing is decided until the features have caught up.
    settle(options.topic)
    newest.update((record["symbol"], record) for record in read(options.topic, offsets))
    for symbol in sorted(newest):
        check(newest[symbol])

    if not options.until_caught_up:
        for record in read(options.topic, offsets, to_the_end=False):
            check(record)


for stop in (signal.SIGINT, signal.SIGTERM):
    signal.signal(stop, lambda *_: sys.exit())
try:
    main()
finally:
    consumer.close()
