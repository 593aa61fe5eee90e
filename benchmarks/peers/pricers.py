"""Stable-Baselines3 and Vowpal Wabbit as pricers, on the terms that zonetide's learner has.

Each sees our features, acts on every zone, and learns from each outcome in the window in which it
is reported. Regret is taken from the same market.

`python -m benchmarks.peers.pricers SLOT_LOG MINIBATCH` is a backtest with Stable-Baselines3.
"""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from agent import surcharge
from agent.arrays import Floats, Ints
from simulator.logs.read import read_slots
from simulator.market import Market
from simulator.scenario import Scenario
from simulator.scores import regrets

# The best that `python -m benchmarks.regret --tune` finds.
SB3 = {"rate": 2e-3, "decay": True, "entropy": 0.015, "minibatch": 64, "relu": False}


class Pricer(Protocol):
    def act(self, features: Floats) -> tuple[Ints, Floats]:
        """Each zone's tier, and the probability with which it was drawn."""

    def learn(self, features: Floats, tiers: Ints, chances: Floats, rewards: Floats) -> None: ...


def play(market: Market, pricer: Pricer, per_size: bool) -> Market:
    """`per_size` divides rewards by the zone's size, as zonetide does."""
    fees, window_s = np.array(market.service.tiers), market.service.window_s
    due = defaultdict(list)
    for window in market.windows:
        conditions = market.open(window)
        features = surcharge.features(conditions)
        tiers, chances = pricer.act(features)
        rewards = market.settle(window, fees[tiers]).reward(market.service)
        if per_size:
            rewards = rewards / surcharge.zone_size(conditions)
        delays = market.delays(window)
        for delay in np.unique(delays[delays > 0]).tolist():
            columns = (features, tiers, chances, rewards)
            due[window + delay * window_s].append([column[delays == delay] for column in columns])
        if window in due:
            pricer.learn(*map(np.concatenate, zip(*due.pop(window), strict=True)))
    return market


class Sb3:
    """PPO with one step a rollout, K=4, gamma 0 and a 64x64 network, on standardised rewards."""

    def __init__(
        self,
        tiers: int,
        seed: int,
        rate: float,
        decay: bool,
        entropy: float,
        minibatch: int,
        relu: bool,
    ) -> None:
        import gymnasium
        import torch
        from stable_baselines3 import PPO
        from stable_baselines3.common.logger import Logger
        from stable_baselines3.common.running_mean_std import RunningMeanStd

        class Spaces(gymnasium.Env):
            observation_space = gymnasium.spaces.Box(-9, 9, (surcharge.FEATURES,))
            action_space = gymnasium.spaces.Discrete(tiers)

        torch.set_num_threads(1)
        self._updates, self._minibatch, self._rewards = 0, minibatch, RunningMeanStd()
        self.model = PPO(
            "MlpPolicy",
            Spaces(),
            learning_rate=lambda _: (
                rate * (max(0.1, 1 / (1 + self._updates / 200)) if decay else 1)
            ),
            n_epochs=4,
            gamma=0,
            ent_coef=entropy,
            policy_kwargs={"activation_fn": torch.nn.ReLU if relu else torch.nn.Tanh},
            seed=seed,
            device="cpu",
        )
        self.model.set_logger(Logger(None, []))

    def act(self, features: Floats) -> tuple[Ints, Floats]:
        import torch

        with torch.no_grad():
            tiers, _, log_probs = self.model.policy(torch.as_tensor(features, dtype=torch.float32))
        return tiers.numpy(), log_probs.exp().numpy()

    def learn(self, features: Floats, tiers: Ints, chances: Floats, rewards: Floats) -> None:
        import torch
        from stable_baselines3.common.buffers import RolloutBuffer

        model, rows = self.model, len(tiers)
        self._rewards.update(rewards)
        rewards = (rewards - self._rewards.mean) / np.sqrt(self._rewards.var + 1e-8)
        with torch.no_grad():
            values = model.policy.predict_values(torch.as_tensor(features, dtype=torch.float32))
        buffer = RolloutBuffer(1, model.observation_space, model.action_space, "cpu", 1, 0, rows)
        buffer.add(
            features, tiers, rewards, np.ones(rows), values, torch.as_tensor(np.log(chances))
        )
        buffer.compute_returns_and_advantage(values, np.ones(rows))
        model.rollout_buffer, model.batch_size = buffer, -(-rows // -(-rows // self._minibatch))
        with np.errstate(all="ignore"):
            model.train()
        self._updates += 1


def tuned_sb3(tiers: int, seed: int, minibatch: int) -> Sb3:
    return Sb3(tiers, seed, **(SB3 | {"minibatch": minibatch}))


class Vw:
    """A contextual bandit, given our features and a step function of orders per rider."""

    def __init__(self, tiers: int, seed: int, arguments: str) -> None:
        from vowpalwabbit import Workspace

        self._model: Any = Workspace(
            f"--cb_explore {tiers} {arguments} --random_seed {seed} --quiet"
        )
        self._rng = np.random.default_rng(seed)
        self._seen = np.zeros(3)

    @staticmethod
    def _examples(features: Floats) -> list[str]:
        return [
            f"|f a:{a:.3f} b:{b:.3f} c:{c:.3f} d:{d:.3f} e:{e:.3f} f:{f:g} |s s{round(a * 6)}"
            for a, b, c, d, e, f in features.tolist()
        ]

    def act(self, features: Floats) -> tuple[Ints, Floats]:
        shares = np.array([self._model.predict(example) for example in self._examples(features)])
        tiers = surcharge.draw(shares, self._rng.integers(2**63, size=len(shares), dtype=np.uint64))
        return tiers, shares[np.arange(len(tiers)), tiers]

    def learn(self, features: Floats, tiers: Ints, chances: Floats, rewards: Floats) -> None:
        self._seen += (len(rewards), rewards.sum(), rewards @ rewards)
        mean, square = self._seen[1:] / self._seen[0]
        costs = (mean - rewards) / np.sqrt(square - mean**2 + 1e-8)
        for example, tier, chance, cost in zip(
            self._examples(features), tiers, chances, costs, strict=True
        ):
            self._model.learn(f"{tier + 1}:{cost:.4f}:{chance:.6f} {example}")


if __name__ == "__main__":
    played = Scenario(read_slots(Path(sys.argv[1])).frame).new_market()
    play(played, tuned_sb3(len(played.service.tiers), 0, int(sys.argv[2])), per_size=True)
    print(f"regret {regrets(played).mean():.2f}")
