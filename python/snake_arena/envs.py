"""One game as a Gymnasium environment."""

from __future__ import annotations

from typing import Any, Generic, TypeVar, Unpack

import gymnasium
import numpy as np

from snake_arena._common import (
    METADATA,
    DuelSettings,
    Flags,
    Floats,
    Games,
    Info,
    Opponent,
    SoloSettings,
    required,
)
from snake_arena.position import Position
from snake_arena.request import Request

PositionT = TypeVar("PositionT", Position, Request)


class SnakeEnv(gymnasium.Env[Floats, int | np.integer[Any]], Generic[PositionT]):
    """What the environments of all games share."""

    metadata = METADATA

    def __init__(self, games: Games) -> None:
        self._games = games
        self.render_mode = games.render_mode
        self.observation_space = games.observation_space()
        self.action_space = games.action_space()
        #: What each plane of an observation holds, if it has planes.
        self.plane_names = games.engine.plane_names

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts a new game, or plays on from `options["position"]`: a position or its text."""
        engine, observation = self._games.engine, np.empty(self._games.shape, np.float32)
        seed = self._games.seed_if_first(seed)
        self._games.reset([seed], options, observation)
        super().reset(seed=None if seed is None else int(seed))
        return observation, engine.info(engine.seat)

    def step(self, action: int | np.integer[Any]) -> tuple[Floats, float, bool, bool, Info]:
        engine, observation = self._games.engine, np.empty(self._games.shape, np.float32)
        reward, _, terminated, truncated = engine.play(action, observation)
        return observation, reward, terminated, truncated, engine.info(engine.seat)

    @property
    def position(self) -> PositionT:
        """The game as it stands."""
        position: PositionT = self._games.positions()[0]
        return position

    def action_masks(self) -> Flags:
        """Which actions are worth trying, in the form that MaskablePPO asks for."""
        mask: Flags = self._games.engine.masks()[0]
        return mask

    def render(self) -> Any:
        frames = self._games.frames()
        return frames[0] if frames else None

    def close(self) -> None:
        """Ends the process of an outside opponent."""
        self._games.engine.close()


class DuelEnv(SnakeEnv[Position]):
    """`snake_arena/Duel-v0`: one seat of the duel. A step includes the opponent's replies.

    `opponent` is an agent as the command line names it, a `Model` or a `Policy`, which sees this
    environment's observation from its own side. It may also be a dict of those and their weights.
    """

    def __init__(
        self,
        opponent: Opponent = "heuristic",
        render_mode: str | None = None,
        **settings: Unpack[DuelSettings],
    ) -> None:
        super().__init__(Games("duel", required(opponent), settings, render_mode))


class SoloEnv(SnakeEnv[Position]):
    """`snake_arena/Solo-v0`: classic snake."""

    def __init__(self, render_mode: str | None = None, **settings: Unpack[SoloSettings]) -> None:
        super().__init__(Games("solo", None, settings, render_mode))


class BattlesnakeEnv(SnakeEnv[Request]):
    """`snake_arena/Battlesnake-v0`: one snake. `opponent` plays each of the others.

    It is what `DuelEnv` takes, or a server's URL. An episode ends when the own snake is out.
    """

    def __init__(
        self,
        opponent: Opponent = "heuristic",
        render_mode: str | None = None,
        **settings: Unpack[SoloSettings],
    ) -> None:
        super().__init__(Games("battlesnake", required(opponent), settings, render_mode))
