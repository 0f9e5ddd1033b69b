"""Judges agents and Python callables as `snake-arena eval` does."""

import json
from collections.abc import Callable, Mapping
from typing import TypeAlias

from numpy.typing import ArrayLike

from snake_arena import _native
from snake_arena._common import AgentName, Flags, Floats, Info
from snake_arena.model import Model

#: Takes the observations and action masks of several games, and returns an action for each.
Policy: TypeAlias = Callable[[Floats, Flags], ArrayLike]


def evaluate(
    agent: AgentName | Policy,
    opponent: AgentName | Policy | None = None,
    *,
    game: str | None = None,
    games: int = 1000,
    seed: int = 0,
    rules: Mapping[str, int | bool | None] | None = None,
    observation: str = "grid",
    window_radius: int | None = None,
    threads: int | None = None,
) -> Info:
    """Plays a match, and returns what `snake-arena eval --json` would print.

    Either side is an agent's name, a `Model` or a `Policy`, which is shown `observation` and is
    only called on this thread. The game is the one that an agent was made for, or else the duel,
    where the default opponent is `heuristic`. By default, a model brings its own rules.
    """
    sides = {"agent": agent, "opponent": opponent}
    first, second = (side._network if isinstance(side, Model) else side for side in sides.values())
    settings = {"rules": rules, "observation": observation, "window_radius": window_radius}
    result: Info = json.loads(_native.evaluate(first, second, game, games, seed, threads, settings))
    return result | {key: _label(side) for key, side in sides.items() if callable(side)}


def _label(policy: Policy) -> str:
    if isinstance(policy, Model):
        return policy.name
    return getattr(policy, "__name__", type(policy).__name__)
