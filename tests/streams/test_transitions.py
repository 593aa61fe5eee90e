import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streams import transitions
from streams.actor import Actor
from streams.settings import Service
from streams.transitions import Part
from tests.helpers import NOW, outcome, package, policies, slot, truck, warm

WARM = policies(warm())


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 7)), min_size=1, max_size=6))
def test_the_learner_reads_what_an_actor_wrote(zones):
    events = []
    for number, (orders, capacity) in enumerate(zones):
        zone = f"Z{number}"
        events += [slot(0, zone, orders), outcome(20, 0, zone)]
        events += [package(1, f"P{place}", zone, 1 + place) for place in range(orders % 10)]
        events += [truck(5, "A", zone, capacity), truck(25, "B", zone, capacity)]
    entries = Actor(Service(), 0).process(enumerate(events), WARM, NOW).entries
    parts = [entry for entry in entries if isinstance(entry, Part)]
    assert {part.task for part in parts} == {"surcharge", "dispatch"}
    for part in parts:
        read = transitions.decode(transitions.encode(part))
        assert read[:3] == part[:3]
        for got, sent in zip(read.batch, part.batch, strict=True):
            np.testing.assert_array_equal(got, sent, strict=True)
    assert transitions.decode(transitions.encode(entries[-1])) == entries[-1]
