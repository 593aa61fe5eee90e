"""With learning off, are decisions the same however the service is laid out, and if it crashes?

`python -m tests.chaos.sameness`
"""

import hashlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.chaos.cluster import Cluster
from tests.chaos.storm import ready
from tests.chaos.traffic import Traffic
from tests.running import Deployment, eventually

# Partitions, workers, and how many times one is killed.
LAYOUTS = [(1, 1, 0), (8, 1, 0), (32, 1, 0), (1, 3, 0), (8, 3, 0), (32, 3, 2), (8, 1, 2)]


def decisions(broker, folder, partitions, workers, kills, zones=300):
    """Return the number of decisions, and a digest of all their bytes."""
    with Deployment(broker, folder, partitions) as service:
        running = [service.worker("--no-learn", wait=False) for _ in range(workers)]
        eventually(lambda: all(map(ready, running)))
        traffic = Traffic(service, zones, seed=0)
        for turn in range(3):
            traffic.send(16)
            traffic.producer.flush(60)
            if turn < kills:
                running.pop(0).kill()
                running.append(service.worker("--no-learn"))
        service.read("surcharges", zones * traffic.window)
        service.read("dispatches", len(traffic.trucks))
        made = sorted(
            m.value() for name in ("surcharges", "dispatches") for m in service.messages(name)
        )
    return len(made), hashlib.sha256(b"\n".join(made)).hexdigest()[:16]


if __name__ == "__main__":
    found = set()
    with TemporaryDirectory() as scratch, Cluster(Path(scratch), 1) as cluster:
        cluster.start()
        for layout in LAYOUTS:
            found.add(result := decisions(cluster.address, Path(scratch), *layout))
            print(
                "{} partitions, {} workers, {} kills: {:,} decisions, {}".format(*layout, *result),
                flush=True,
            )
    sys.exit(len(found) != 1)
