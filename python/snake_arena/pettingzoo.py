"""The duel as a PettingZoo AEC environment. It needs the extra `pettingzoo`."""

from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from snake_arena._common import METADATA, Games, Info, TwoSeatSettings
from snake_arena.position import Position

SEATS = ("white", "pink")


def env(
    render_mode: str | None = None, **settings: Unpack[TwoSeatSettings]
) -> AECEnv[str, Info, Any]:
    """The duel, wrapped so that using it before `reset` is an error."""
    return OrderEnforcingWrapper(DuelAECEnv(render_mode, **settings))


class DuelAECEnv(AECEnv[str, Info, Any]):
    """`white` and `pink` take turns. With double speed, one of them is selected twice in a row."""

    metadata = METADATA | {"name": "snake_duel_v0", "is_parallelizable": False}

    def __init__(self, render_mode: str | None = None, **settings: Unpack[TwoSeatSettings]) -> None:
        self._games = Games("duel", None, settings, render_mode)
        self._movers_view = np.empty(self._games.shape, np.float32)
        self.render_mode = render_mode
        self.possible_agents = list(SEATS)
        self.action_spaces = {agent: self._games.action_space() for agent in SEATS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=self._games.observation_space(),
                action_mask=spaces.Box(0, 1, (self._games.engine.actions,), np.int8),
            )
            for agent in SEATS
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        self._games.reset([self._games.seed_if_first(seed)], options, self._movers_view)
        self.agents = list(SEATS)
        self._cumulative_rewards = dict.fromkeys(SEATS, 0.0)
        self._take_in([0.0, 0.0], terminated=False, truncated=False)

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        rewards, terminated, truncated = self._games.engine.play(action, self._movers_view)
        self._cumulative_rewards[agent] = 0.0
        self._take_in(rewards, terminated, truncated)
        self._accumulate_rewards()

    def observe(self, agent: str) -> Info:
        """The board from the side of `agent`, and the moves that it would survive now."""
        if agent not in SEATS:
            raise ValueError(f"there is no agent {agent!r}; use white or pink")
        engine, seat = self._games.engine, SEATS.index(agent)
        return {
            "observation": engine.observe(seat),
            "action_mask": engine.info(seat)["action_mask"],
        }

    @property
    def position(self) -> Position:
        """The game as it stands."""
        return self._games.positions()[0]

    def render(self) -> Any:
        frames = self._games.frames()
        return frames[0] if frames else None

    def close(self) -> None:
        """There is nothing to release."""

    def _take_in(self, rewards: list[float], terminated: bool, truncated: bool) -> None:
        engine = self._games.engine
        self.agent_selection = SEATS[engine.seat]
        self.rewards = dict(zip(SEATS, rewards, strict=True))
        self.terminations = dict.fromkeys(SEATS, terminated)
        self.truncations = dict.fromkeys(SEATS, truncated)
        self.infos = {agent: engine.info(seat) for seat, agent in enumerate(SEATS)}
