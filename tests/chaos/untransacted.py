"""The command line with transactions taken out, to show that the judge then finds faults."""

from streams.kafka import clients
from zonetide.cli import main

transactional = clients.new_producer


async def nothing(*_):
    pass


def plain(connection, _=None):
    producer = transactional(connection)
    producer.begin_transaction = producer.commit_transaction = nothing
    producer.send_offsets_to_transaction = nothing
    return producer


clients.new_producer = plain
main()
