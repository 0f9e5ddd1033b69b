"""What the Gymnasium, PettingZoo and Stable-Baselines3 environments share."""

import copy
import os
import secrets
import warnings
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from snake_arena import _native

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Info: TypeAlias = dict[str, Any]
Frame: TypeAlias = NDArray[np.uint8] | str
AgentName: TypeAlias = str | os.PathLike[str]
Opponent: TypeAlias = AgentName | Mapping[str, float]

METADATA: Info = {"render_modes": ["rgb_array", "ansi"], "render_fps": 10}
CELL_PIXELS = 16


class SoloSettings(TypedDict, total=False):
    """The keywords of every environment."""

    observation: str
    window_radius: int
    rules: Mapping[str, int | bool | None]
    rewards: Mapping[str, float]


class TwoSeatSettings(SoloSettings, total=False):
    """The keywords of a duel in which the caller plays both seats."""

    early_ending: Mapping[str, float]


class DuelSettings(TwoSeatSettings, total=False):
    """The keywords of a duel against an opponent."""

    seat: Literal["white", "pink", 0, 1] | None


class Games:
    """An engine with the spaces of one of its games, its first seed and its way of rendering."""

    def __init__(
        self,
        game: str,
        opponent: Opponent | None,
        settings: Mapping[str, Any],
        render_mode: str | None,
        count: int = 1,
        threads: int | None = 1,
    ) -> None:
        if render_mode not in (None, *METADATA["render_modes"]):
            raise ValueError(f"`render_mode` is {render_mode!r}, but must be rgb_array or ansi")
        self.render_mode = render_mode
        # The engine keeps these for its copies, and the caller may go on changing its own.
        opponent, settings = copy.deepcopy((opponent, settings))
        self.engine = _native.Engine(game, opponent, count, threads, dict(settings))
        self.shape = tuple(self.engine.observation_shape)
        self.is_seeded = False

    def observation_space(self) -> Box[Any]:
        is_table = len(self.shape) == 2
        return Box(-1.0 if is_table else 0.0, 1.0, self.shape, np.float32)

    def action_space(self) -> Discrete[np.int64]:
        return Discrete(self.engine.actions)

    def reset(self, seed: int | list[int | None] | None, options: Info | None, out: Floats) -> None:
        """Starts from one seed for all games, or from a list. `None` goes on from the last one."""
        if options:
            keys = ", ".join(f"`{key}`" for key in options)
            advice = "settings are keywords of the environment, given when it is made"
            warnings.warn(f"`reset` has no options, so it ignores {keys}; {advice}", stacklevel=3)
        self.engine.reset(seed, out)
        self.is_seeded = True

    def seed_if_first(self, seed: int | None) -> int | None:
        """`seed`, or one of the system's if there is neither that nor an earlier one."""
        return secrets.randbits(64) if seed is None and not self.is_seeded else seed

    def frames(self) -> list[Frame] | None:
        if self.render_mode is None:
            return None
        is_text = self.render_mode == "ansi"
        return list(self.engine.texts() if is_text else self.engine.pictures(CELL_PIXELS))


def required(opponent: Opponent | None) -> Opponent:
    """Refuses the `None` that would leave both seats to the caller."""
    if opponent is None:
        raise ValueError("the duel needs an `opponent`; snake_arena.pettingzoo plays both seats")
    return opponent
