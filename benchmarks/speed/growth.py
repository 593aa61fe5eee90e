"""What a worker costs as zones and workers are added."""

import time
from contextlib import closing

from benchmarks.speed import stage, throughput, workload
from benchmarks.speed.answers import Answers
from benchmarks.speed.stage import ZONETIDE, Run
from benchmarks.speed.workload import records_of


def zones(rounds: int, seed: int) -> None:
    """10,000 zones for a day, a window at a time. Memory is resident, with the learner's."""
    work, peak = workload.prices(10_000, 92, seed), 0
    with (
        stage.broker() as address,
        Run(address, ZONETIDE) as run,
        closing(Answers(run.connection, work, run.alive, prompt=False)) as answers,
    ):
        first_s = run.ready_s()
        for count, step in enumerate(work.steps, 1):
            run.send(run.pack(records_of([step])))
            answers.wait(count * len(work.zone_ids))
            peak = max(peak, sum(own.memory_info().rss for own in run.processes()))
        run.send(run.pack(work.closing_ticks()))
        answers.wait(0, len(work.learned_windows()))
        answers.check(learns=True)
        again = []
        for _ in range(rounds):
            run.stop()
            time.sleep(1)
            again.append(f"{run.ready_s():.1f}")
    print(
        f"\n10,000 zones: peak {peak / 2**20:,.0f} MB; ready in {first_s:.1f} s when new, and with"
        f" a day's state in {', '.join(again)} s"
    )


def workers(rounds: int, seed: int) -> None:
    work = workload.prices(2000, 200, seed)
    print("\nµs of CPU an event in the workers, the learner and the broker; and events a second")
    with stage.broker() as address:
        throughput.measure(address, ZONETIDE, work)
        for count in (1, 2, 4):
            rate, parts = throughput.measure(address, ZONETIDE, work, count)
            print(f"  {count} workers:", *(f"{part:.1f}" for part in parts), f"{rate:,.0f}")
