"""The program's agents, asked for moves from Python."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from snake_arena import _native
from snake_arena._common import AgentName, NativePlayer, label_of, native_player
from snake_arena.model import Model
from snake_arena.position import Position, _Move
from snake_arena.request import AnyRequest, Request, request_json


class Agent(NativePlayer):
    """Any agent that the command line takes, such as `search:nodes=0`, or a `Model`.

    With a `game`, it refuses positions of another. `seed` starts its random choices.
    """

    def __init__(self, name: AgentName | Model, game: str | None = None, seed: int = 0) -> None:
        self._player = native_player(name)
        self._bot = _native.Bot(self._player, game, seed)
        self._arguments = (name, game, seed)
        self.name = label_of(name)

    @overload
    def choose(self, position: Position | AnyRequest, snake: str | None = None) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def choose(self, position: Sequence[Position | AnyRequest]) -> NDArray[np.int64]: ...
    def choose(
        self,
        position: Position | AnyRequest | Sequence[Position | AnyRequest],
        snake: str | None = None,
    ) -> int | NDArray[np.int64]:
        """The mover's action in one position, or an array of them for many.

        A position of Battlesnake is a request: a dict, its JSON or its file. It is answered for
        `you`, or for the `snake` with that name or id. `Request.MOVES` names the answer.

        For an environment's position, it is the action that its `step` takes, so with `board` it is
        turned with the view. `Position.play` takes a single answer as it is, and one of many as its
        `action`. Keep each game at the same place of the sequence from call to call, since an agent
        may keep notes on it. An outside bot that fails raises `RuntimeError`.
        """
        if isinstance(position, Position):
            action = int(self._bot.choose([position._position])[0])
            return _Move.of(action, position._position.direction_of(action))
        if isinstance(position, Mapping | str | os.PathLike):
            direction = self._bot.answer(request_json(position), snake)
            return position._actions[direction] if isinstance(position, Request) else direction
        requests = [one for one in position if isinstance(one, Mapping)]
        if requests and len(requests) == len(position):
            # A vector environment ignores the action of a snake that is out.
            are_out = [isinstance(one, Request) and one._is_out for one in requests]
            pairs = zip(requests, are_out, strict=True)
            answers = [0 if is_out else self.choose(one, snake) for one, is_out in pairs]
            return np.array(answers, np.int64)
        positions = [one._position for one in position if isinstance(one, Position)]
        if len(positions) < len(position):
            raise TypeError("`choose` takes a `Position`, a request or a sequence of either")
        return self._bot.choose(positions)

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
