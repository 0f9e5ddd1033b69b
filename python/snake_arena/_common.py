"""What the Gymnasium, PettingZoo and Stable-Baselines3 environments share."""

from __future__ import annotations

import copy
import os
import secrets
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike, NDArray

from snake_arena import _native
from snake_arena.board import BoardLayout
from snake_arena.position import Position
from snake_arena.request import Request, request_json


class NativePlayer:
    """An `Agent` or a `Model`, which plays without calling back into Python."""

    name: str
    _player: object

    def _lasting_name(self, folder: Path) -> str:
        """What settings call it. A model gets a file in `folder` for that."""
        raise NotImplementedError


Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
Info: TypeAlias = dict[str, Any]
Frame: TypeAlias = NDArray[np.uint8] | str
PathName: TypeAlias = str | os.PathLike[str]
AgentName: TypeAlias = PathName
Rules: TypeAlias = Mapping[str, int | bool | str | None]
#: Takes the observations and action masks of several games, and returns an action for each.
Policy: TypeAlias = Callable[[Floats, Flags], ArrayLike]
#: The same with `observation="position"`: it takes a `Position` or a `Request` for each game, and
#: returns board directions.
PositionPolicy: TypeAlias = Callable[[list[Any], Flags], ArrayLike]
Player: TypeAlias = AgentName | NativePlayer | Policy | PositionPolicy
#: One player, or players with their weights.
Opponent: TypeAlias = AgentName | NativePlayer | Policy | Mapping[Any, float]

METADATA: Info = {"render_modes": ["rgb_array", "ansi"], "render_fps": 10}
CELL_PIXELS = 16
#: As an `observation`, it shows a policy the positions themselves.
POSITION = "position"


class ViewSettings(TypedDict, total=False):
    """The keywords that decide what a model is shown."""

    observation: str
    window_radius: int
    rules: Rules


class SoloSettings(ViewSettings, total=False):
    """The keywords of every environment."""

    rewards: Mapping[str, float]
    starts: Mapping[str, Any]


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
        max_episode_steps: int | None = None,
    ) -> None:
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.game = game
        # The engine keeps these for its copies, and the caller may go on changing its own.
        # A callable is not copied, so that it plays with its latest weights.
        seated = native_player(opponent)
        if isinstance(opponent, Mapping):
            seated = {native_player(one): weight for one, weight in opponent.items()}
        keywords = copy.deepcopy(dict(settings))
        self.engine = _native.Engine(game, seated, count, threads, keywords, max_episode_steps)
        self.count = int(count)
        self.shape = tuple(self.engine.observation_shape)
        self.is_seeded = False

    def observation_space(self) -> Box[Any]:
        if layout := self.engine.layout:
            return BoardLayout(*layout).space()
        is_table = len(self.shape) == 2
        return Box(-1.0 if is_table else 0.0, self.engine.highest, self.shape, np.float32)

    def action_space(self) -> Discrete[np.int64]:
        return Discrete(self.engine.actions)

    def reset(
        self,
        seed: int | list[int | None] | None,
        options: Info | None,
        out: Floats,
        chosen: list[bool] | None = None,
    ) -> None:
        """Starts from one seed for all games, or from a list. `None` goes on from the last one."""
        chosen = chosen or [True] * self.count
        options = dict(options or {})
        start = options.pop("position", None)
        if options:
            keys = ", ".join(f"`{key}`" for key in options)
            advice = "settings are keywords of the environment, given when it is made"
            message = f"`reset` has the option `position`, but ignores {keys}; {advice}"
            warnings.warn(message, stacklevel=3)
        self.engine.reset(seed, None if start is None else self._starts(start), chosen, out)
        self.is_seeded |= all(chosen)

    def seed_if_first(self, seed: int | None) -> int | None:
        """`seed`, or one of the system's if there is neither that nor an earlier one."""
        return secrets.randbits(64) if seed is None and not self.is_seeded else seed

    def positions(self) -> tuple[Any, ...]:
        return tuple(map(position_of, self.engine.positions()))

    def frames(self) -> list[Frame] | None:
        if self.render_mode is None:
            return None
        is_text = self.render_mode == "ansi"
        return list(self.engine.texts() if is_text else self.engine.pictures(CELL_PIXELS))

    def _starts(self, start: object) -> list[object]:
        is_each = isinstance(start, Sequence) and not isinstance(start, str)
        starts: Any = start if is_each else [start] * self.count
        if self.game == "battlesnake":
            return list(map(request_json, starts))
        return [one._position if isinstance(one, Position) else one for one in starts]


def position_of(native: _native.Position | tuple[str, list[int]]) -> Position | Request:
    """What Python shows of a position of any game."""
    return Request._of(*native) if isinstance(native, tuple) else Position._of(native)


def check_render_mode(render_mode: str | None) -> None:
    if render_mode not in (None, *METADATA["render_modes"]):
        raise ValueError(f"`render_mode` is {render_mode!r}, but must be rgb_array or ansi")


def native_player(player: object) -> object:
    """What the native module takes for `player`."""
    return player._player if isinstance(player, NativePlayer) else player


def seated(player: Any, observation: str | None) -> object:
    """The same for a player that is to be shown `observation` if it is a policy."""
    player = native_player(player)
    if observation != POSITION or not callable(player):
        return player
    return _native.OnPositions(lambda shown, masks: player(list(map(position_of, shown)), masks))


def sight(observation: str | None, window_radius: int | None) -> Info:
    """The keywords that choose a policy's observation, unless it is shown positions."""
    observation = None if observation == POSITION else observation
    return {"observation": observation, "window_radius": window_radius}


def label_of(player: Player) -> str:
    """What results call `player`."""
    if isinstance(player, str | os.PathLike):
        return os.fspath(player)
    if isinstance(player, NativePlayer):
        return player.name
    return str(getattr(player, "__name__", type(player).__name__))


def required(opponent: Opponent | None) -> Opponent:
    """Refuses the `None` that would leave both seats to the caller."""
    if opponent is None:
        others = "DuelSelfPlay-v0 and snake_arena.pettingzoo"
        raise ValueError(f"this game needs an `opponent`; in {others} you play every seat")
    return opponent
