import pytest

from tests.running import Deployment
from zonetide import local_kafka, processes


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    port, eager_cleaner = processes.free_port(), {"log.cleaner.backoff.ms": 200}
    with local_kafka.running(port, tmp_path_factory.mktemp("kafka"), eager_cleaner, patience_s=0):
        yield f"127.0.0.1:{port}"


@pytest.fixture
def service(broker, tmp_path):
    with Deployment(broker, tmp_path) as deployment:
        yield deployment
