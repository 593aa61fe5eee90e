import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from tests.running import Deployment
from zonetide import local_kafka, processes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("ZONETIDE_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    port, eager_cleaner = processes.free_port(), {"log.cleaner.backoff.ms": 200}
    with local_kafka.running(port, tmp_path_factory.mktemp("kafka"), eager_cleaner, patience_s=0):
        yield f"127.0.0.1:{port}"


@pytest.fixture
def service(broker, tmp_path):
    with Deployment(broker, tmp_path) as deployment:
        yield deployment
