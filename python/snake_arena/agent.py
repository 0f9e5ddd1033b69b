"""The program's agents, asked for moves from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from snake_arena import _native
from snake_arena._common import AgentName, NativePlayer, label_of, native_player
from snake_arena.model import Model
from snake_arena.position import Position, _Move


class Agent(NativePlayer):
    """Any agent that the command line takes, such as `search:nodes=0`, or a `Model`.

    With a `game`, it refuses positions of the other one. `seed` starts its random choices.
    """

    def __init__(self, name: AgentName | Model, game: str | None = None, seed: int = 0) -> None:
        self._player = native_player(name)
        self._bot = _native.Bot(self._player, game, seed)
        self._arguments = (name, game, seed)
        self.name = label_of(name)

    @overload
    def choose(self, position: Position) -> int: ...
    @overload
    def choose(self, position: Sequence[Position]) -> NDArray[np.int64]: ...
    def choose(self, position: Position | Sequence[Position]) -> int | NDArray[np.int64]:
        """The mover's action in one position, or an array of them for many.

        For an environment's position, it is the action that its `step` takes, so with `board` it is
        turned with the view. `Position.play` takes a single answer as it is, and one of many as its
        `action`. Keep each game at the same place of the sequence from call to call, since an agent
        may keep notes on it. An outside bot that fails raises `RuntimeError`.
        """
        if isinstance(position, Position):
            action = int(self._bot.choose([position._position])[0])
            return _Move.of(action, position._position.direction_of(action))
        if not all(isinstance(one, Position) for one in position):
            raise TypeError("`choose` takes a `Position` or a sequence of them")
        return self._bot.choose([one._position for one in position])

    def close(self) -> None:
        """Forgets its games, and ends the processes of an outside bot."""
        self._bot.close()

    def _lasting_name(self, folder: Path) -> str:
        source = self._arguments[0]
        return source._lasting_name(folder) if isinstance(source, Model) else self.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, self._arguments

    def __repr__(self) -> str:
        return f"Agent({self.name!r})"
