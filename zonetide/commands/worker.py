from streams.kafka.settings import Connection, Serving
from streams.settings import Service
from zonetide.options import Command
from zonetide.settings import FirstPolicy


@Command
def command(connection: Connection, serving: Serving, first: FirstPolicy, service: Service) -> None:
    """It resumes the published policy, else takes --policy, else the packaged one. Start it again,
    with another --web-port, to add a worker.
    """
    from streams.kafka import worker
    from streams.kafka.shared import Shared
    from zonetide import loop
    from zonetide.files import load_checkpoint
    from zonetide.reports.status import status_page

    given = load_checkpoint(first.policy, service) if first.policy else None
    shared = Shared(connection, service, serving)
    loop.run_and_exit(
        worker.run(shared, given, lambda: load_checkpoint(None, service), status_page)
    )
