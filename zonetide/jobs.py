"""The work behind the offline commands and their Python twins."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.batch import TASKS, Task
from agent.checkpoint import Checkpoint
from simulator import backtest as backtesting
from simulator import caveats, training
from simulator import compare as comparing
from simulator import profile as profiling
from simulator.fit import Fit
from simulator.ranking import Comparison
from simulator.settings import Contest
from simulator.summary import AGENT, Summary, summarise
from streams.engine import Engine
from streams.errors import InputError
from streams.settings import Service
from zonetide.files import load_checkpoint, replacing
from zonetide.inputs import Inputs
from zonetide.settings import FirstPolicy, Start, Training

# Given a label, a total and its unit, yields the function to call with each advance.
Progress = Callable[[str, int, str], AbstractContextManager[backtesting.Progress | None]]


def _silent(label: str, total: int, unit: str) -> AbstractContextManager[None]:
    return nullcontext()


@dataclass(frozen=True)
class Trained:
    """`fit` is None without a slot log."""

    checkpoint: Checkpoint = field(repr=False)
    fit: Fit | None
    rejected: int
    notes: list[str]

    def save(self, path: str | Path) -> None:
        """Write the file that `--policy` takes."""
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(self.checkpoint.to_bytes())


def first_checkpoint(start: Start, service: Service) -> Checkpoint:
    if start.cold and start.policy:
        raise InputError("--cold and --policy exclude each other")
    if start.learner == "vpg" and service.dispatch_reward == "sparse":
        raise InputError("--dispatch-reward sparse needs a critic, and --learner vpg has none")
    if start.cold:
        return Checkpoint.cold(service.tiers, service.window_minutes, service.seed)
    return load_checkpoint(start.policy, service)


def backtest(
    inputs: Inputs, start: Start, checkpoint: Checkpoint, progress: Progress = _silent
) -> Summary:
    inputs.require_a_log()
    world = inputs.scenario.new_world()
    engine = Engine(inputs.scenario.service, checkpoint, start.learner)
    with progress("backtest", len(world.windows), "windows") as step:
        backtesting.run(world, engine, step)
    return summarise(inputs.scenario, world, inputs.rejected)


def train(inputs: Inputs, options: Training, progress: Progress = _silent) -> Trained:
    service = inputs.scenario.service.by_policy().model_copy(update={"learn": True})
    scenario = replace(inputs.scenario, service=service).fitted()
    logged = {"surcharge": scenario.slots is not None, "dispatch": scenario.packages is not None}
    untrained: list[Task] = list(TASKS) if options.cold else []
    if options.cold or options.policy or service.fits(Service().tiers, Service().window_minutes):
        start = first_checkpoint(options, service)
    else:
        # Tiers and windows mean nothing to the dispatch policy, so the packaged one still serves.
        start = first_checkpoint(options.model_copy(update={"cold": True}), service)
        start.states["dispatch"] = load_checkpoint(None, Service()).states["dispatch"]
        untrained = ["surcharge"]
    if not inputs.logs and not untrained:
        untrained = list(TASKS)
    invent = [task for task in untrained if not logged[task]]
    planned = training.lessons(scenario, options.passes, invent)
    with progress(
        "train", sum(len(lesson.new_world().windows) for lesson in planned), "windows"
    ) as step:
        checkpoint = training.train(planned, start, options.learner, step)
    notes = caveats.of(scenario)
    for task in TASKS:
        if not logged[task]:
            fate = "was trained on generated logs" if task in invent else "is as it started"
            notes.append(f"With no log for it, the {task} policy {fate}.")
    return Trained(checkpoint, scenario.fit, inputs.rejected, notes)


def profile(inputs: Inputs) -> profiling.Profile:
    inputs.require_a_log()
    return profiling.profile(inputs.slots, inputs.packages, inputs.scenario.fitted())


def compare(
    inputs: Inputs, contest: Contest, first: FirstPolicy, progress: Progress = _silent
) -> Comparison:
    start = (
        load_checkpoint(first.policy, inputs.scenario.service)
        if AGENT in contest.learners
        else None
    )
    planned = comparing.plan(inputs.scenario, contest, start)
    with progress("compare", len(planned.jobs), "runs") as step:
        return replace(comparing.run(planned, step), rejected=inputs.rejected)
