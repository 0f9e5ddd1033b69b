"""The native games behind Stable-Baselines3's vector interface. It needs the extra `sb3`."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices
from torch import Tensor, from_numpy, nn

from snake_arena import _native
from snake_arena._common import Flags, Floats, Info
from snake_arena.board import BoardLayout
from snake_arena.vector import DuelSelfPlayVectorEnv, SnakeVectorEnv


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> SnakeVecEnv:
    """Like Stable-Baselines3's function of this name. `keywords` are added to `env_kwargs`."""
    keywords = {"render_mode": "rgb_array", **(env_kwargs or {}), **keywords}
    env = SnakeVecEnv(gymnasium.make_vec(env_id, n_envs, **keywords))
    env.seed(seed)
    if seed is not None:
        env.action_space.seed(int(seed))
    return env


class BoardCNN(BaseFeaturesExtractor):
    """For a `CnnPolicy`, whose own network needs a picture of at least 36×36 cells."""

    def __init__(
        self,
        observation_space: gymnasium.spaces.Box[Any],
        features_dim: int = 128,
        channels: int = 32,
    ) -> None:
        if len(observation_space.shape) != 3:
            raise ValueError("a `CnnPolicy` needs `planes`, `grid` or `window`; use `MlpPolicy`")
        super().__init__(observation_space, features_dim)
        planes, rows, columns = observation_space.shape
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(channels * rows * columns, features_dim),
            nn.ReLU(),
        )

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = self.layers(observations)
        return features


class MultiHot(BaseFeaturesExtractor):
    """For an `MlpPolicy` on `board`: turns its indices into `BoardLayout.multi_hot`."""

    offsets: Tensor

    def __init__(self, observation_space: gymnasium.spaces.Box[Any], layout: BoardLayout) -> None:
        if observation_space != layout.space():
            raise ValueError("`MultiHot` needs `board`, and the layout of the same game and rules")
        super().__init__(observation_space, layout.multi_hot_len)
        self.register_buffer("offsets", from_numpy(layout.offsets()))

    def forward(self, observations: Tensor) -> Tensor:
        dense = observations.new_zeros(observations.shape[0], self.features_dim)
        return dense.scatter_(1, observations.long() + self.offsets, observations.clamp(max=1))


class SnakeVecEnv(VecEnv):
    """Takes over the games of a native vector environment. Only an ending brings an `info`,
    which has the `episode` that a `Monitor` would give it.
    """

    def __init__(self, env: gymnasium.vector.VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(env, SnakeVectorEnv):
            raise TypeError(f"{env} is not a bare native vector environment of snake_arena")
        if isinstance(env, DuelSelfPlayVectorEnv):
            raise TypeError("Stable-Baselines3 learns for one seat; give Duel-v0 an `opponent`")
        self._env, self._games = env, env._games
        self._shape = (env.num_envs, *self._games.shape)
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self._began = time.time()
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Gives each game an unrelated seed. With `seed + i`, neighbouring runs share games."""
        first = super().seed(seed)[0]
        self._seeds = [_native.derive_seed(first, game) for game in range(self.num_envs)]
        return self._seeds

    def reset(self) -> Floats:
        options = {key: value for one in self._options for key, value in one.items()}
        if "position" in options:
            options["position"] = [one.get("position") for one in self._options]
        observations, _ = self._env.reset(seed=self._seeds, options=options)
        self._returns[:], self._lengths[:] = 0, 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Flags, list[Info]]:
        # Always a new array: the algorithms keep the last observations while they step.
        observations = np.empty(self._shape, np.float32)
        rewards, dones, infos = self._games.engine.step_for_sb3(self._actions, observations)
        self._returns += rewards
        self._lengths += 1
        if ended := dones.nonzero()[0].tolist():
            seconds = round(time.time() - self._began, 6)
            returns, lengths = self._returns[dones].tolist(), self._lengths[dones].tolist()
            for game, total, length in zip(ended, returns, lengths, strict=True):
                infos[game]["episode"] = {"r": total, "l": length, "t": seconds}
            self._returns[dones], self._lengths[dones] = 0, 0
        return observations, rewards, dones, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls `action_masks` or `render`, the methods that have an answer for each game."""
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the native games have no method `{method_name}`")
        answers = getattr(self._env, method_name)(*args, **kwargs)
        if indices is None and answers is not None:
            return list(answers)
        return [None if answers is None else answers[game] for game in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        is_space = attr_name in ("observation_space", "action_space")
        name = f"single_{attr_name}" if is_space else attr_name
        value = getattr(self._env, name)
        is_by_game = name in ("np_random_seed", "position") and isinstance(value, tuple)
        return [value[game] if is_by_game else value for game in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the native games take their settings when they are made")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self._env.close()
