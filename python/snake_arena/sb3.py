"""The native games behind Stable-Baselines3's vector interface. It needs the extra `sb3`."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from snake_arena._common import Flags, Floats, Info
from snake_arena.vector import SnakeVectorEnv


def make_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **keywords: Any
) -> "SnakeVecEnv":
    """Like Stable-Baselines3's function of this name, with the environment's keywords."""
    env = SnakeVecEnv(gymnasium.make_vec(env_id, n_envs, **keywords))
    if seed is not None:
        env.seed(seed)
    return env


class SnakeVecEnv(VecEnv):
    """Takes over the games of a native vector environment. Only an ending brings an `info`."""

    def __init__(self, env: gymnasium.vector.VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(env, SnakeVectorEnv):
            raise TypeError(f"{env} is not a bare native vector environment of snake_arena")
        self._env, self._games = env, env._games
        self._seed: int | None = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seeds the next reset. Unlike `seed + index`, neighbouring seeds share no games."""
        self._seed = seed
        return [seed] * self.num_envs

    def reset(self) -> Floats:
        observations, _ = self._env.reset(seed=self._seed)
        self._seed = None
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Flags, list[Info]]:
        # Always a new array: the algorithms keep the last observations while they step.
        engine = self._games.engine
        observations = np.empty((self.num_envs, *self._games.shape), np.float32)
        rewards, terminated, truncated = engine.step_and_restart(self._actions, observations)
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        dones = terminated | truncated
        if dones.any():
            games, last_observations, last = engine.endings()
            facts = (column[dones].tolist() for column in (truncated, last["food"], last["score"]))
            for game, seen, is_cut, food, score in zip(
                games, last_observations, *facts, strict=True
            ):
                infos[game] = {
                    "terminal_observation": seen,
                    "TimeLimit.truncated": is_cut,
                    "food": food,
                    "score": score,
                }
        return observations, rewards, dones, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls `action_masks` or `render`, the methods that have an answer for each game."""
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the native games have no method `{method_name}`")
        answers = getattr(self._env, method_name)(*args, **kwargs)
        return [None if answers is None else answers[game] for game in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        is_space = attr_name in ("observation_space", "action_space")
        name = f"single_{attr_name}" if is_space else attr_name
        return [getattr(self._env, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("the native games take their settings when they are made")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self._env.close()
