from collections import Counter

import orjson
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import coverage
from simulator import generate
from simulator.scenario import Scenario
from simulator.settings import SampleOptions
from streams import journal, state
from streams.controls import Control, Controls
from streams.evidence.evaluate import evaluate
from streams.settings import Service
from tests.helpers import policies, warm


def evaluated(*controls, days=2, **options):
    scenario = Scenario(
        generate.slot_log(SampleOptions(zones=8, days=days), 0), service=Service(**options)
    )
    log = [
        Control(id="c", kind=kind, author="", reason="", amount=amount) for kind, amount in controls
    ]
    return evaluate(coverage.logged(scenario, policies(warm()), Controls(log)).lazy(), ["lowest"])


def test_intervals_mostly_hold_the_truth():
    held = Counter(name for seed in range(5) for name, ok in coverage.covered(seed).items() if ok)
    assert len(held) == 9
    assert min(held.values()) >= 4


def test_a_log_that_hardly_explores_cannot_judge_another_policy_and_one_that_does_can():
    for judged in evaluated().candidates:
        assert (judged.estimates, judged.verdict[:13]) == (None, "cannot answer")
    assert evaluated(explore=0.5).candidates[0].verdict == "worse than the logged prices"


def test_prices_from_a_rule_cannot_be_weighed():
    found = evaluated(("fallback", None))
    assert (found.usable, found.candidates) == (0, [])
    assert "cannot judge" in found.notes[0]


def test_a_trial_is_inconclusive_until_it_has_seen_enough():
    (brief,) = evaluated(("holdout", 0.2), days=1).trials
    assert (brief.lead, brief.verdict[:12]) == (None, "inconclusive")
    (long,) = evaluated(("holdout", 0.5), days=6, price_fallback="lowest").trials
    assert (long.verdict, sum(long.zone_days), sum(long.slots)) == (
        "the policy earns more",
        48,
        4608,
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([1, 200, 499, 2500])), max_size=12))
def test_the_index_leads_to_every_row_of_a_period(chunks):
    writer, records, starts = journal.Writer("surcharge", Service(), False), [], set()
    for now, (period, rows) in enumerate(chunks):
        written, index = writer.write([("Z", period * journal.PERIOD_S, "price")] * rows, 0, now)
        records += [journal.Key(*orjson.loads(key)) for key, _ in written]
        starts |= {(key, state.read(raw)) for key, raw in index}
    assert sum(record.rows for record in records) == sum(rows for _, rows in chunks)
    for period in range(4):
        gap = journal.GAP + 1
        for record in records:
            if period not in record.periods:
                gap += record.rows
                continue
            assert (
                gap <= journal.GAP
                or (journal.index_key("surcharge", period), record.written_ms) in starts
            )
            gap = 0
