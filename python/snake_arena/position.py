"""A moment of a game."""

from __future__ import annotations

import functools
import json
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snake_arena import _native

#: A row and a column, counted from 1 at the top left.
Cell: TypeAlias = tuple[int, int]


class Snake(NamedTuple):
    """One snake of a `Position`."""

    #: Head first.
    cells: tuple[Cell, ...]
    #: The food that it has eaten.
    score: int
    #: Whether it may move diagonally.
    has_star: bool
    #: Its rounds of double speed still to come.
    speed_rounds: int


class Outcome(NamedTuple):
    """How a game ended."""

    #: The winner's seat; `None` for a draw, and for a solo game that did not fill the board.
    winner: int | None
    #: The cause, such as `death`.
    ending: str
    #: For each seat: 1 for a win, 0.5 for a drawn duel, otherwise 0.
    scores: tuple[float, ...]


class _Move(int):
    """A number that knows which direction on the board it stands for."""

    direction: int

    @classmethod
    def of(cls, number: int, direction: int) -> Self:
        move = cls(number)
        move.direction = direction
        return move


class Position:
    """All that the players know of a game at one moment. It never changes, and prints as a board.

    `text` is such a board. It carries its rules, which `rules` may change. By default, a board with
    a pink head is a duel and any other is solo.
    """

    def __init__(self, text: str, game: str | None = None, rules: Any = None) -> None:
        has_pink = any("P" in line.upper() and "=" not in line for line in str.splitlines(text))
        game = game or ("duel" if has_pink else "solo")
        self._position = _native.Position.parse(text, game, {"rules": rules})

    @classmethod
    def _of(cls, native: _native.Position) -> Self:
        position = cls.__new__(cls)
        position._position = native
        return position

    @property
    def game(self) -> str:
        """`duel` or `solo`."""
        return str(self._scene["game"])

    @property
    def rules(self) -> dict[str, Any]:
        """The game's numbers, in the form that an environment takes."""
        return dict(self._scene["rules"][self.game])

    @property
    def size(self) -> tuple[int, int]:
        """The board's rows and columns."""
        return self._scene["rows"], self._scene["columns"]

    @property
    def snakes(self) -> tuple[Snake, ...]:
        """The snakes by seat: white, and in the duel pink."""
        return tuple(
            Snake(**{**snake, "cells": tuple(map(tuple, snake["cells"]))})
            for snake in self._scene["snakes"]
        )

    @property
    def food(self) -> tuple[Cell, ...]:
        """The cells that hold food."""
        return self._items("food")

    @property
    def obstacles(self) -> tuple[Cell, ...]:
        """The cells that hold an obstacle."""
        return self._items("obstacle")

    @property
    def speed_props(self) -> tuple[Cell, ...]:
        """The cells that hold a speed prop."""
        return self._items("speed")

    @property
    def stars(self) -> tuple[Cell, ...]:
        """The cells that hold a star."""
        return self._items("star")

    @property
    def mover(self) -> int:
        """The seat that moves next: 0 for white, 1 for pink."""
        return self._position.mover()

    @property
    def round(self) -> int:
        """The round in play, from 1. In solo every move is a round."""
        return int(self._scene["round"])

    @property
    def level(self) -> int:
        """The level, from 1."""
        return int(self._scene["level"])

    @property
    def idle(self) -> int:
        """The rounds since food was last eaten."""
        return int(self._scene["idle"])

    @property
    def ending(self) -> str | None:
        """Why the game is over, or `None` while it goes on."""
        return outcome.ending if (outcome := self.outcome) else None

    @property
    def outcome(self) -> Outcome | None:
        """How the game ended, or `None` while it goes on."""
        ended = self._position.outcome()
        return None if ended is None else Outcome(ended[0], ended[1], tuple(ended[2]))

    @property
    def safe_moves(self) -> tuple[int, ...]:
        """The directions on the board that the mover survives. There are none after the end."""
        return tuple(_Move.of(way, way) for way in self._position.safe_moves())

    def play(
        self,
        move: SupportsIndex | None = None,
        seed: int = 0,
        *,
        direction: SupportsIndex | None = None,
        action: SupportsIndex | None = None,
    ) -> Self:
        """The position after the mover has made one move.

        That is a `direction` on the board, or an `action` of the position's environment. They
        differ only where that has a turned view, and a plain number as `move` is then refused. One
        answer of `Agent.choose`, or one of `safe_moves`, is always right.

        `seed` decides what is dealt, if anything is. With double speed, the mover moves again.
        """
        if sum(given is not None for given in (move, direction, action)) != 1:
            raise TypeError("`play` takes one move, `direction` or `action`")
        if action is not None:
            direction = self._position.direction_of(action)
        elif isinstance(move, _Move):
            direction = move.direction
        elif move is not None:
            if self._position.is_turned():
                raise ValueError(
                    "this position's environment has a turned view, so the number is ambiguous; "
                    "write `play(action=...)` for an action of the environment or an answer of "
                    "`Agent.choose`, or `play(direction=...)` for a direction on the board"
                )
            direction = move
        assert direction is not None
        return self._of(self._position.play(direction, seed))

    def direction_of(self, action: SupportsIndex, observation: str = "board") -> int:
        """The direction on the board that `action` takes in an environment with `observation`."""
        way = _look_up("action", action, self._position.observe({"observation": observation})[2])
        return _Move.of(way, way)

    def action_of(self, direction: SupportsIndex, observation: str = "board") -> int:
        """The action that names a direction on the board in an environment with `observation`."""
        actions = self._position.actions({"observation": observation})
        return _look_up("direction", direction, actions)

    def observe(
        self, observation: str = "grid", window_radius: int | None = None
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The observation and the action mask that an environment would show the mover."""
        settings = {"observation": observation, "window_radius": window_radius}
        return self._position.observe(settings)[:2]

    def __str__(self) -> str:
        return self._position.text()

    def __repr__(self) -> str:
        return f'Position("""\n{self}""")'

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[str, str | None, tuple[Any, ...]]:
        return str(self), self.ending, tuple(self.rules.items())

    @functools.cached_property
    def _scene(self) -> dict[str, Any]:
        return dict(json.loads(self._position.describe()))

    def _items(self, kind: str) -> tuple[Cell, ...]:
        return tuple((row, column) for item, (row, column) in self._scene["items"] if item == kind)


def _look_up(name: str, move: SupportsIndex, moves: Sequence[int]) -> int:
    if operator.index(move) not in range(len(moves)):
        raise ValueError(f"`{name}` is {move}, but must be from 0 to {len(moves) - 1}")
    return moves[operator.index(move)]
