from streams.kafka.settings import Connection, Web
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import FirstPolicy


@Command
def command(connection: Connection, address: Web, first: FirstPolicy, service: Service) -> None:
    """It resumes the published policy, else takes --policy, else the packaged one. Start it again,
    with another --web-port, to add a worker.
    """
    from streams.kafka import worker
    from zonetide import loop
    from zonetide.files import load_checkpoint

    given = load_checkpoint(first.policy, service) if first.policy else None
    loop.run_and_exit(
        worker.run(connection, service, address, given, lambda: load_checkpoint(None, service))
    )
