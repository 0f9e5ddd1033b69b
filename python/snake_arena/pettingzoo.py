"""The duel and Battlesnake for PettingZoo. It needs the extra `pettingzoo`."""

from __future__ import annotations

import secrets
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from snake_arena import _native
from snake_arena._common import (
    CELL_PIXELS,
    METADATA,
    Games,
    Info,
    SoloSettings,
    TwoSeatSettings,
    check_render_mode,
)
from snake_arena.position import Position
from snake_arena.request import Request, request_json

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
        _, rewards, terminated, truncated = self._games.engine.play(action, self._movers_view)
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
        position: Position = self._games.positions()[0]
        return position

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


class BattlesnakeParallelEnv(ParallelEnv[str, Info, Any]):
    """Battlesnake, in which `snake_0`, `snake_1` and so on move at once."""

    metadata = METADATA | {"name": "battlesnake_v0", "is_parallelizable": True}

    def __init__(self, render_mode: str | None = None, **settings: Unpack[SoloSettings]) -> None:
        check_render_mode(render_mode)
        if "starts" in settings:
            raise TypeError("`starts` is not a keyword of this environment")
        self._game = game = _native.AllSnakes(dict(settings))
        self._is_seeded = False
        self.render_mode = render_mode
        self.possible_agents = [f"snake_{seat}" for seat in range(game.snakes)]
        self.agents = []
        self.action_spaces = {
            agent: spaces.Discrete(len(Request.MOVES)) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0.0, game.highest, game.observation_shape, np.float32),
                action_mask=spaces.Box(0, 1, (len(Request.MOVES),), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Info], dict[str, Info]]:
        """Starts a new game, or plays on from the request `options["position"]`."""
        start = (options or {}).get("position")
        seed = secrets.randbits(64) if seed is None and not self._is_seeded else seed
        self._game.reset(seed, None if start is None else request_json(start))
        self._is_seeded = True
        self.agents = [self.possible_agents[seat] for seat in self._game.playing()]
        return self._observe(self.agents)

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[
        dict[str, Info], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
    ]:
        movers = self.agents
        if missing := [agent for agent in movers if agent not in actions]:
            raise ValueError(f"`actions` lacks {missing[0]}, which is in the game")
        if not movers:
            return {}, {}, {}, {}, {}
        by_seat = [actions[agent] if agent in movers else 0 for agent in self.possible_agents]
        paid, is_cut = self._game.step(by_seat)
        self.agents = [self.possible_agents[seat] for seat in self._game.playing()]
        observations, infos = self._observe(movers)
        rewards = {agent: paid[self.possible_agents.index(agent)] for agent in movers}
        truncations = {agent: is_cut and "cause" not in infos[agent] for agent in movers}
        terminations = {
            agent: agent not in self.agents and not truncations[agent] for agent in movers
        }
        return observations, rewards, terminations, truncations, infos

    def position(self, agent: str) -> Request:
        """The game as it stands, with `agent` as `you`."""
        return Request._of(*self._game.position(self.possible_agents.index(agent)))

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return self._game.text() if self.render_mode == "ansi" else self._game.picture(CELL_PIXELS)

    def _observe(self, agents: list[str]) -> tuple[dict[str, Info], dict[str, Info]]:
        observations, infos = {}, {}
        for agent in agents:
            planes, infos[agent] = self._game.observe(self.possible_agents.index(agent))
            observations[agent] = {
                "observation": planes,
                "action_mask": infos[agent]["action_mask"],
            }
        return observations, infos


#: What PettingZoo calls the maker of an environment whose agents move at once.
parallel_env = BattlesnakeParallelEnv
