import re

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import zonetide
import zonetide.envs
from agent.dispatch import CELLS
from simulator import generate
from simulator.settings import SampleOptions
from tests.helpers import ROOT, shared_log

SLOTS = generate.slot_log(SampleOptions(zones=4, days=1), 0)
PACKAGES = generate.package_log(SampleOptions(zones=4, days=40), 0)


def test_a_path_and_a_dataframe_give_the_same_backtest(tmp_path):
    SLOTS.write_csv(tmp_path / "slots.csv")
    from_frame = zonetide.backtest(SLOTS, learn=False)
    assert from_frame == zonetide.backtest(str(tmp_path / "slots.csv"), learn=False)
    assert isinstance(from_frame, zonetide.Summary)
    assert from_frame.surcharges == 384


def test_bad_options_raise_and_rejected_rows_warn():
    with pytest.raises(zonetide.InputError, match="did you mean capacity"):
        zonetide.backtest(SLOTS, capacty=3)
    with pytest.warns(UserWarning, match="rejected 4 of 384"):
        zonetide.profile(SLOTS.with_columns(rain_mm=pl.int_range(384) - 4))


@pytest.mark.parametrize("learner", ["ppo", "a2c", "vpg", "trpo", "sac"])
def test_every_learner_trains_both_tasks_into_a_policy_that_ppo_goes_on_from(learner, tmp_path):
    trained = zonetide.train(SLOTS[:120], PACKAGES, learner=learner, cold=True, passes=1)
    trained.save(tmp_path / "policy")
    assert all(
        trained.checkpoint.policy(task).stored[-4:].any() for task in ("surcharge", "dispatch")
    )
    assert zonetide.backtest(SLOTS[:8], PACKAGES[:24], policy=tmp_path / "policy").updates == 3


def test_compare_ranks_on_the_same_held_out_days():
    result = zonetide.compare(
        SLOTS, PACKAGES, learners=["zonetide", "ppo-sparse"], seeds=2, responses=[0.15]
    )
    assert [table.price_response for table in result.pricing] == [0.045, 0.15]
    assert result.pricing[0]["zonetide"].reward > result.pricing[0]["always 2"].reward
    assert (
        result.pricing[0]["always 0"].rewards_by_seed
        == result.pricing[1]["always 0"].rewards_by_seed
    )
    assert result.dispatch.standings[0].name == "hindsight"
    assert len(result.dispatch["ppo-sparse"].trace.days) == 10
    assert any("too short" in note for note in result.notes)


@pytest.mark.parametrize(
    ("log", "name", "words"),
    [
        ("slots", "meal_slots.csv", "says nothing about rain"),
        ("slots", "taxi_slots.csv", "Even the oracle loses money"),
        ("packages", "freight_packages.csv", "many can never be loaded"),
    ],
)
def test_each_real_log_is_told_what_it_cannot_answer(log, name, words):
    assert words in " ".join(zonetide.profile(**{log: shared_log(name)}).notes)


@pytest.mark.parametrize("name", ["zonetide/Surcharge-v0", "zonetide/Dispatch-v0"])
@pytest.mark.filterwarnings("error")
def test_the_environments_pass_gymnasiums_checker(name):
    check_env(gymnasium.make(name).unwrapped)


def total(env, action):
    env.reset(seed=0)
    rewards, ended = [], False
    while not ended:
        _, reward, _, ended, _ = env.step(action)
        rewards.append(reward)
    return rewards


def test_the_environments_pay_what_the_backtest_does():
    slots, packages = SLOTS.filter(zone_id="Z01"), PACKAGES.filter(zone_id="Z01")
    result = zonetide.backtest(slots, packages, market="article", learn=False)
    pricing = total(zonetide.envs.SurchargeEnv(slots, market="article"), 3)
    assert np.mean(pricing) == pytest.approx(result.pricing["always 6"].reward, abs=1e-3)
    level, slack = np.divmod(np.arange(CELLS), 10)
    loading = total(zonetide.envs.DispatchEnv(packages), (level - slack / 10) / 10)
    assert sum(loading) == pytest.approx(result.dispatch["priority"].reward)


def test_the_manuals_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SLOTS[:100].write_csv("slots.csv")
    PACKAGES.write_csv("packages.csv")
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S
    ):
        exec(example, {})
    assert "tuned threshold" in capsys.readouterr().out
