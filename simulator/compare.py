"""Plays learners and rules on the same draws: learners train on a log's earlier days, and all are
scored on the rest, where the learners go on learning as a worker would.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from agent.checkpoint import Checkpoint
from agent.settings import Algorithm
from simulator import backtest, caveats, generate, hindsight, pricing_rules
from simulator.fit import split_by_time
from simulator.fleet import Fleet
from simulator.market import Market
from simulator.ranking import Comparison, Kind, Run, rank
from simulator.scenario import Scenario
from simulator.scores import score_fleet
from simulator.settings import Contest, SampleOptions
from simulator.summary import AGENT, loading_rules, play_loading, play_pricing_rules
from simulator.traces import judge_market, trace_fleet
from streams.engine import Engine
from streams.errors import InputError

# What is compared where the user brings no log. A quarter of 400 days is the article's 100.
_GENERATED_SLOTS = SampleOptions(zones=32, days=14)
_GENERATED_PACKAGES = SampleOptions(zones=10, days=400)


class Split(NamedTuple):
    earlier: Scenario
    later: Scenario


class Job(NamedTuple):
    # The price response that names its table, or None for dispatch.
    table: float | None
    play: Callable[[], list[Run]]


class Plan(NamedTuple):
    jobs: list[Job]
    seeds: int
    notes: list[str]


def plan(scenario: Scenario, contest: Contest, start: Checkpoint | None) -> Plan:
    """`start` is what the contender `zonetide` begins from. The other learners begin cold."""
    generated = scenario.slots is None and scenario.packages is None
    notes = ["No log was given, so each seed has generated logs of its own."] if generated else []
    if scenario.slots is not None:
        scenario = scenario.fitted(split_by_time(scenario.slots, contest.held_out)[0])
    jobs = []
    for turn in range(contest.seeds):
        own = scenario.with_seed(scenario.service.seed + turn)
        seed = own.service.seed
        if generated:
            slots = generate.slot_log(_GENERATED_SLOTS, seed, own.service.window_s)
            own = replace(
                own, slots=slots, packages=generate.package_log(_GENERATED_PACKAGES, seed)
            )
        if own.slots is not None and contest.task != "dispatch":
            for response in _responses(own, contest):
                market = own.market.model_copy(update={"price_response": response})
                split = _split(replace(own, packages=None, market=market), contest.held_out)
                jobs += [Job(response, play) for play in _contenders(split, contest, start)]
        if own.packages is not None and contest.task != "surcharge":
            split = _split(replace(own, slots=None), contest.held_out)
            jobs += [Job(None, play) for play in _contenders(split, contest, start)]
    if not jobs:
        raise InputError(f"--task {contest.task}: no log was given for it")
    if any(job.table is not None for job in jobs):
        notes.append(
            "The tuned threshold and the oracle are given the market's true figures, which no user"
            " has. The oracle is exact for one window and does not look ahead, so it can be beaten."
        )
    sparse = [name for name in contest.learners if name.endswith("-sparse")]
    if sparse and all(job.table is not None for job in jobs):
        notes.append(f"Left out, as only dispatch has a sparse reward: {', '.join(sparse)}.")
    if not generated:
        notes += caveats.of(scenario)
        notes.append(
            "The intervals cover the seeds' luck on these days, not how other days would differ."
        )
        for name, log in (("slot", scenario.slots), ("package", scenario.packages)):
            if log is not None and (log["timestamp"][-1] - log["timestamp"][0]).days < 2:
                notes.append(
                    f"The {name} log is too short to hold out whole days: its last hours are used."
                )
    return Plan(jobs, contest.seeds, notes)


def run(planned: Plan, progress: backtest.Progress | None = None) -> Comparison:
    """Play the jobs on all cores."""
    tables: dict[float | None, list[Run]] = {}
    # joblib replaces a process that has grown, as each does by importing torch. No job is lost.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        results = Parallel(-1, return_as="generator")(delayed(job.play)() for job in planned.jobs)
        for job, runs in zip(planned.jobs, results, strict=True):
            tables.setdefault(job.table, []).extend(runs)
            if progress:
                progress(1)
    ranked = {response: rank(runs, response) for response, runs in tables.items()}
    dispatch = ranked.pop(None, None)
    return Comparison(list(ranked.values()), dispatch, planned.seeds, planned.notes)


def _responses(scenario: Scenario, contest: Contest) -> list[float]:
    own = scenario.market.price_response
    # By default, the range that platforms have published, relative to the market's own.
    others = (
        (own * 0.02 / 0.045, own * 0.12 / 0.045) if contest.responses is None else contest.responses
    )
    return list(dict.fromkeys(float(f"{response:.4g}") for response in (own, *others)))


def _split(scenario: Scenario, held_out: float) -> Split:
    name, log = (
        ("packages", scenario.packages) if scenario.slots is None else ("slots", scenario.slots)
    )
    assert log is not None
    earlier, later = split_by_time(log, held_out)
    if earlier.is_empty() or later.is_empty():
        raise InputError(f"--{name}: the log covers too little time to hold any of it out")
    # A change of market counts its days from the start of the whole log.
    market, elapsed = (
        scenario.market,
        (later["timestamp"][0] - log["timestamp"][0]).total_seconds() / 86_400,
    )
    if market.change_day is not None:
        market = market.model_copy(update={"change_day": market.change_day - elapsed})
    parts: tuple[dict[str, Any], ...] = ({name: earlier}, {name: later, "market": market})
    return Split(*(replace(scenario, **part) for part in parts))


def _contenders(
    split: Split, contest: Contest, start: Checkpoint | None
) -> list[Callable[[], list[Run]]]:
    pricing = split.later.slots is not None
    names = [name for name in contest.learners if not (pricing and name.endswith("-sparse"))]
    learners = [partial(_learner, split, name, contest.passes, start) for name in names]
    return [partial(_pricing_rules if pricing else _loading_rules, split), *learners]


def _learner(split: Split, name: str, passes: int, start: Checkpoint | None) -> list[Run]:
    algorithm: Algorithm
    algorithm, _, variant = ("ppo" if name == AGENT else name).partition("-")  # type: ignore[assignment]
    changes = {"gae": {"advantage": "gae"}, "sparse": {"dispatch_reward": "sparse"}}.get(
        variant, {}
    )
    service = split.later.service.by_policy().model_copy(update=changes)
    cold = Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    checkpoint, played = start if name == AGENT and start else cold, []
    for turn, scenario in enumerate([split.earlier] * passes + [split.later]):
        # Each further pass over the earlier days meets new luck.
        own = replace(scenario, service=service).for_pass(turn % passes)
        world, engine = own.new_world(), Engine(own.service, checkpoint, algorithm)
        backtest.run(world, engine)
        checkpoint = engine.learner.checkpoint
        played.append(world.market or world.fleet)
    assert played[0] and played[-1]
    training = _score(name, "learner", played[0]).trace
    return [_score(name, "learner", played[-1])._replace(training=training)]


def _pricing_rules(split: Split) -> list[Run]:
    earlier, later = split.earlier.new_market(), split.later.new_market()
    assert earlier and later
    runs = [_score(name, "rule", market) for name, market in play_pricing_rules(later, earlier)]
    return [
        *runs,
        _score("oracle", "bound", pricing_rules.play(later, pricing_rules.oracle(later))),
    ]


def _loading_rules(split: Split) -> list[Run]:
    fleets = {name: play_loading(split.later, name) for name in loading_rules(split.later)}
    runs = [_score(name, "rule", fleet) for name, fleet in fleets.items()]
    fleet = fleets["priority"]
    best = hindsight.bound(fleet)
    return runs if best is None else [*runs, Run("hindsight", "bound", best / fleet.days, None)]


def _score(name: str, kind: Kind, played: Market | Fleet) -> Run:
    if isinstance(played, Market):
        priced, regret, trace = judge_market(played)
        return Run(name, kind, priced.reward, regret, trace)
    score = score_fleet(played)
    return Run(name, kind, score.reward_per_day, score.on_time_rate, trace_fleet(played))
