"""Many games as one Gymnasium vector environment, stepped natively with the GIL released."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, Unpack, cast

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from snake_arena._common import (
    METADATA,
    DuelSettings,
    Flags,
    Floats,
    Games,
    Info,
    Opponent,
    SoloSettings,
    TwoSeatSettings,
    required,
)
from snake_arena.envs import PositionT
from snake_arena.position import Position
from snake_arena.request import Request


class SnakeVectorEnv(VectorEnv[Floats, ArrayLike, Any], Generic[PositionT]):
    """What the vector environments share."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, games: Games, num_envs: int, autoreset_mode: AutoresetMode | str, copy: bool
    ) -> None:
        mode = AutoresetMode(autoreset_mode)
        self._games = games
        self._mode = mode
        self._shape = (num_envs, *games.shape)
        self._reused = None if copy else np.empty(self._shape, np.float32)
        self._listed_seeds: tuple[int | None, ...] | None = None
        self.num_envs = int(num_envs)
        self.metadata = METADATA | {"autoreset_mode": mode}
        self.render_mode = games.render_mode
        #: What each plane of an observation holds, if it has planes.
        self.plane_names = games.engine.plane_names
        self.single_observation_space = games.observation_space()
        self.single_action_space = games.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        """Starts every game anew, from one seed for all or from a list with one for each.

        `options["position"]` is a `Position` or its text to play on from, or a list of them.
        `options["reset_mask"]` has a boolean for each game, and leaves those with `False` alone.
        """
        games, observations, options = self._games, self._buffer(), dict(options or {})
        chosen = self._chosen(options.pop("reset_mask", None))
        if np.ndim(cast(ArrayLike, seed)) == 0:
            seed = games.seed_if_first(cast(int | None, seed))
            games.reset(seed, options, observations, chosen)
            if seed is not None:
                super().reset(seed=int(seed))
                self._listed_seeds = None
        else:
            seeds = [games.seed_if_first(one) for one in cast(Sequence[int | None], seed)]
            games.reset(seeds, options, observations, chosen)
            self._note_seeds(
                [one if used else None for one, used in zip(seeds, chosen, strict=True)]
            )
        self.closed = False
        return observations, games.engine.infos()

    @property
    def np_random_seed(self) -> Any:
        """The last seed. After a list it is a tuple, as in Gymnasium's own vector environments."""
        return self._listed_seeds or super().np_random_seed

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        engine, observations = self._games.engine, self._buffer()
        if self._mode is AutoresetMode.DISABLED and (game := engine.first_ended) is not None:
            raise RuntimeError(f"game {game} has ended; restart it with the option `reset_mask`")
        if self._mode is not AutoresetMode.SAME_STEP:
            rewards, terminated, truncated = engine.step(actions, observations)
            return observations, rewards, terminated, truncated, engine.infos()

        rewards, terminated, truncated = engine.step_and_restart(actions, observations)
        infos, ended = engine.infos(), terminated | truncated
        if ended.any():
            last_observations, last_infos = engine.endings()
            final = np.empty(self.num_envs, object)
            final[ended] = np.fromiter(last_observations, object, len(last_observations))
            infos.update(
                final_obs=final, _final_obs=ended, final_info=last_infos, _final_info=ended
            )
        return observations, rewards, terminated, truncated, infos

    @property
    def positions(self) -> tuple[PositionT, ...]:
        """Each game as it stands."""
        return self._games.positions()

    #: The same, so that `agent.choose(env.unwrapped.position)` serves one game and many.
    position = positions

    def action_masks(self) -> Flags:
        """For each game, which actions are worth trying."""
        return self._games.engine.masks()

    def render(self) -> tuple[Any, ...] | None:
        frames = self._games.frames()
        return tuple(frames) if frames else None

    def close_extras(self, **_: Any) -> None:
        """Ends the processes of outside opponents."""
        self._games.engine.close()

    def _chosen(self, reset_mask: ArrayLike | None) -> list[bool]:
        mask = np.ones(self.num_envs, bool) if reset_mask is None else np.asarray(reset_mask)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            given = f"is of {mask.dtype} with the shape {mask.shape}"
            raise ValueError(f"`reset_mask` {given}, but must be {self.num_envs} booleans")
        return cast(list[bool], mask.tolist())

    def _note_seeds(self, seeds: list[int | None]) -> None:
        if given := [int(seed) for seed in seeds if seed is not None]:
            pairs = zip(self._listed_seeds or [None] * self.num_envs, seeds, strict=True)
            self._listed_seeds = tuple(old if new is None else int(new) for old, new in pairs)
            self._np_random = np.random.default_rng(given)

    def _buffer(self) -> Floats:
        return np.empty(self._shape, np.float32) if self._reused is None else self._reused


class DuelVectorEnv(SnakeVectorEnv[Position]):
    """`num_envs` games of `DuelEnv`.

    With `copy=False`, every call returns the same array of observations and overwrites it.
    `threads=None` steps on all cores; results do not depend on it.
    `max_episode_steps` truncates games as Gymnasium's `TimeLimit` does.
    """

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Opponent = "heuristic",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Unpack[DuelSettings],
    ) -> None:
        games = Games(
            "duel", required(opponent), settings, render_mode, num_envs, threads, max_episode_steps
        )
        super().__init__(games, num_envs, autoreset_mode, copy)


class DuelSelfPlayVectorEnv(SnakeVectorEnv[Position]):
    """`snake_arena/DuelSelfPlay-v0`: duels in which you move both snakes, one move a step.

    Each observation and its `info` are from the side of `info["mover"]`, who takes the next action.
    A step's reward belongs to the snake that made the move, and `info["rewards"]` has both seats'.
    The options are those of `DuelVectorEnv`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Unpack[TwoSeatSettings],
    ) -> None:
        games = Games("duel", None, settings, render_mode, num_envs, threads, max_episode_steps)
        super().__init__(games, num_envs, autoreset_mode, copy)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        observations, infos = super().reset(seed=seed, options=options)
        _name_the_mover(infos)
        return observations, infos

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        results = super().step(actions)
        infos = results[-1]
        _name_the_mover(infos)
        infos["rewards"], infos["_rewards"] = self._games.engine.seat_rewards(), infos["_mover"]
        if "final_info" in infos:
            _name_the_mover(infos["final_info"])
        return results


def _name_the_mover(infos: Info) -> None:
    infos["mover"], infos["_mover"] = infos.pop("seat"), infos.pop("_seat")


class SoloVectorEnv(SnakeVectorEnv[Position]):
    """`num_envs` games of `SoloEnv`, with the options of `DuelVectorEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Unpack[SoloSettings],
    ) -> None:
        games = Games("solo", None, settings, render_mode, num_envs, threads, max_episode_steps)
        super().__init__(games, num_envs, autoreset_mode, copy)


class BattlesnakeVectorEnv(SnakeVectorEnv[Request]):
    """`num_envs` games of `BattlesnakeEnv`, with the options of `DuelVectorEnv`."""

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Opponent = "heuristic",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Unpack[SoloSettings],
    ) -> None:
        options = (render_mode, num_envs, threads, max_episode_steps)
        games = Games("battlesnake", required(opponent), settings, *options)
        super().__init__(games, num_envs, autoreset_mode, copy)
