import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams import transitions
from streams.actor import Actor
from streams.learner import Learner
from streams.settings import Service
from streams.spans import Spans
from streams.transitions import Mark, Part
from streams.windows import Windows
from tests.helpers import DAY, NOW, apply_changes, outcome, policies, slot, tick, warm

WARM = warm()


class Cluster:
    """Several actors and a learner, with the records between them encoded as on Kafka."""

    def __init__(self, partitions):
        self.actors = [Actor(Service(), number) for number in range(partitions)]
        self.learner = Learner(Service(), WARM, partitions)
        self.log, self.batches, self.now = [], [], NOW

    def send(self, partition, *events):
        output = self.actors[partition].process(enumerate(events), policies(WARM), self.now)
        for entry in output.entries:
            self.log.append(transitions.encode(entry))
            for update, _ in self.learner.receive(
                len(self.log) - 1, transitions.decode(self.log[-1])
            ):
                self.batches.append((update["window_start"][11:16], update["transitions"]))

    def wait(self, seconds):
        self.now += seconds
        for partition in range(len(self.actors)):
            self.send(partition)


def window(number, zone, shift=0):
    start = 15 * number + shift
    return [slot(start, zone, orders=20 + number), outcome(start + 10, start, zone, revenue=number)]


@pytest.mark.parametrize("partitions", [1, 4])
def test_four_zones_make_one_batch_on_any_number_of_partitions(partitions):
    cluster = Cluster(partitions)
    for number, zone in enumerate("ABCD"):
        cluster.send(number % partitions, *window(0, zone))
    for partition in range(partitions):
        assert cluster.batches == []
        cluster.send(partition, tick(15))
    assert cluster.batches == [("18:00", 4)]


@pytest.mark.parametrize("pause_s", [0, 0.5, 5, 200])
def test_old_events_give_the_same_batches_at_any_speed_and_the_last_window_closes(pause_s):
    cluster = Cluster(3)
    cluster.wait(0)
    for number in range(4):
        cluster.send(0, *window(number, "A"))
        cluster.send(1, *window(number, "B"))
        cluster.wait(pause_s)
    cluster.wait(5)
    assert len(cluster.batches) >= 2
    cluster.wait(340)
    assert cluster.batches == [(start, 2) for start in ("18:00", "18:15", "18:30", "18:45")]


@pytest.mark.parametrize("shift", [365 * DAY, -365 * DAY])
@pytest.mark.parametrize("home", [0, 2], ids=["among others", "alone"])
def test_one_wrong_clock_does_not_move_the_other_zones_windows(home, shift):
    cluster = Cluster(3)
    cluster.wait(0)
    for number in range(6):
        cluster.send(home, *window(number, "wrong", shift))
        cluster.send(0, *window(number, "A"), *window(number, "B"))
        cluster.send(1, *window(number, "C"))
        cluster.wait(5)
    cluster.wait(340)
    starts = ["18:00", "18:15", "18:30", "18:45", "19:00", "19:15"]
    assert [start for start, _ in cluster.batches[-6:]] == starts
    assert all(size >= 3 for _, size in cluster.batches[-6:])
    assert sum(size for _, size in cluster.batches) >= 23


def test_a_burst_after_silence_waits_for_the_partitions_that_are_slower_to_report():
    cluster = Cluster(2)
    cluster.wait(0)
    cluster.wait(5)
    for partition, zone in enumerate("AB"):
        cluster.send(partition, *window(0, zone), *window(1, zone), tick(30))
    cluster.wait(2.5)
    assert cluster.batches == [("18:00", 2), ("18:15", 2)]


def test_a_late_transition_joins_the_open_window():
    cluster = Cluster(1)
    cluster.send(0, slot(0, "late"), *window(0, "A"), tick(30))
    cluster.send(0, outcome(10, 0, "late"), tick(45))
    assert cluster.batches == [("18:00", 1), ("18:30", 1)]


def test_a_restart_of_both_halves_leads_to_the_same_weights():
    def run(restart):
        cluster, table = Cluster(1), {}
        for number in range(20):
            cluster.wait(2.5)
            cluster.send(0, *window(number, "A"), slot(15 * number, "B"))
            if number == restart:
                stored = type(WARM).from_bytes(cluster.learner.checkpoint.to_bytes())
                windows = orjson.loads(orjson.dumps(cluster.learner.windows.state()))
                cluster.learner = Learner(Service(), stored, 1)
                cluster.learner.windows.restore(windows)
                for offset in range(cluster.learner.windows.oldest_offset, len(cluster.log)):
                    assert not cluster.learner.receive(
                        offset, transitions.decode(cluster.log[offset])
                    )
                apply_changes(table, cluster.actors[0].changes())
                cluster.actors[0] = Actor(Service(), 0)
                cluster.actors[0].restore(table)
            cluster.send(0, outcome(15 * number + 12, 15 * number, "B"), tick(15 * number + 15))
        assert [size for _, size in cluster.batches] == [2] * 20
        return cluster.learner.checkpoint.to_bytes()

    assert run(restart=10) == run(restart=None) != WARM.to_bytes()


starts = st.integers(1, 12).map(lambda n: 900 * n) | st.just(900_000)
marks = st.builds(
    Mark,
    st.integers(0, 1),
    starts,
    st.sampled_from(["behind", "ticked", "live", "idle"]),
    st.integers(0, 3),
)


@settings(max_examples=300)
@given(st.lists(marks | starts, min_size=10, max_size=40), st.integers(0, 40))
def test_each_part_is_learned_once_and_each_window_closes_once_across_a_restart(script, restart):
    ending = [
        Mark(partition, start, "ticked", 1)
        for start in (10**6 * 9, 10**7 * 9)
        for partition in (0, 1)
    ]
    log = [
        e if isinstance(e, Mark) else Part("surcharge", e, (), n)
        for n, e in enumerate(script + ending)
    ]
    windows, closed = Windows(900, 2), []
    for offset, entry in enumerate(log):
        if offset == restart:
            state, windows = orjson.loads(orjson.dumps(windows.state())), Windows(900, 2)
            windows.restore(state)
            for again in range(windows.oldest_offset, offset):
                assert not windows.receive(again, log[again])
        closed += windows.receive(offset, entry)
    assert sorted(p.batch for _, parts in closed for p in parts) == [
        e.batch for e in log if isinstance(e, Part)
    ]
    assert len({start for start, _ in closed}) == len(closed)


@given(st.lists(st.integers(0, 40), unique=True))
def test_spans_hold_exactly_what_was_added_in_the_fewest_edges(added):
    spans = Spans()
    for start in added:
        spans.add(start, start + 1)
    assert [n for n in range(-1, 42) if n in spans] == sorted(added)
    assert len(spans.edges) == 2 * sum(n - 1 not in added for n in added)
