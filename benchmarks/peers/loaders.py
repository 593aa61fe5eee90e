"""sb3-contrib's MaskablePPO on zonetide's dispatch environment, where it beats plain PPO.

It is set up as its manual advises: ten environments, with observations and rewards normalised.
"""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
import polars as pl
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from agent.dispatch import CELLS
from zonetide.envs import DispatchEnv

_ENVIRONMENTS = 10
_SETTINGS = {"n_steps": 256, "batch_size": 256, "n_epochs": 4, "gamma": 0.9, "device": "cpu"}


class OneAtATime(gymnasium.Wrapper):
    """Choose a waiting cell for each of the truck's two places, as action masks need."""

    def __init__(self, env: DispatchEnv) -> None:
        super().__init__(env)
        self.action_space = gymnasium.spaces.Discrete(CELLS)
        self.observation_space = gymnasium.spaces.Box(
            -14, 14, (env.observation_space.shape[0] + 1,)
        )

    def reset(self, **given: Any) -> Any:
        return self._new_truck(self.env.reset(**given)[0]), {}

    def _new_truck(self, seen: Any) -> Any:
        self._seen, self._first = np.append(seen, np.float32(0)), None
        return self._seen

    def action_masks(self) -> Any:
        waiting = self._seen[-CELLS - 1 : -1] > 0.1
        return waiting if waiting.any() else ~waiting

    def step(self, cell: Any) -> Any:
        if self._first is None:
            self._first, self._seen, place = cell, self._seen.copy(), cell - CELLS - 1
            self._seen[place] = np.log1p(max(0, np.expm1(self._seen[place]) - 1))
            self._seen[-1] = 1
            return self._seen, 0.0, False, False, {}
        scores = np.zeros(CELLS)
        scores[cell], scores[self._first] = 0.5, 1
        # The environment empties the best cell before it takes from the next.
        seen, *rest = self.env.step(scores)
        return self._new_truck(seen), *rest


class Loader:
    def __init__(self, seed: int) -> None:
        torch.set_num_threads(1)
        environments = DummyVecEnv([self._maker(None)] * _ENVIRONMENTS)
        self._normalised = VecNormalize(environments, gamma=_SETTINGS["gamma"])
        self._model = MaskablePPO("MlpPolicy", self._normalised, seed=seed, **_SETTINGS)

    def _maker(self, log: pl.DataFrame | None) -> Callable[[], Any]:
        return lambda: OneAtATime(DispatchEnv(log))

    def train(self) -> None:
        """One rollout and its update."""
        self._model.learn(_ENVIRONMENTS * _SETTINGS["n_steps"], reset_num_timesteps=False)

    def reward(self, logs: Sequence[pl.DataFrame]) -> float:
        """In all, over logs of one zone each, and without exploring."""
        playing = {env: env.reset()[0] for env in (self._maker(log)() for log in logs)}
        total = 0.0
        while playing:
            seen = self._normalised.normalize_obs(np.array(list(playing.values())))
            masks = np.array([env.action_masks() for env in playing])
            actions, _ = self._model.predict(seen, deterministic=True, action_masks=masks)
            for env, action in zip(list(playing), actions, strict=True):
                playing[env], reward, _, ended, _ = env.step(action)
                total += reward
                if ended:
                    del playing[env]
        return total
