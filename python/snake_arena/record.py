"""Recorded games."""

from __future__ import annotations

import html
import json
import os

from snake_arena import _native
from snake_arena._common import Info
from snake_arena.position import Position


class Record:
    """One game from a `.snake` file, or from the course's `.rec`. A notebook shows its replay."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._record = _native.Record.read(path)
        self._path = os.fspath(path)
        #: White's and pink's names, which are empty if the file has none.
        self.players = tuple(self._record.players())
        #: The `winner`, the `ending`, each seat's `food` and the number of `rounds`.
        self.result: Info = json.loads(self._record.result())

    def position(self, round: int) -> Position:
        """The position at the start of `round`, counted from 1."""
        return Position._of(self._record.position(round))

    @property
    def moves(self) -> tuple[int, ...]:
        """The direction on the board of every move, of either seat, in order."""
        return tuple(self._record.moves())

    def positions(self) -> tuple[Position, ...]:
        """The position before each of `moves`, and then the last one."""
        return tuple(map(Position._of, self._record.positions()))

    def page(self) -> str:
        """A web page that replays the game, and needs no other file."""
        return self._record.page()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and keys apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.page())}" sandbox="allow-scripts" title="Replay" '
            'style="width: 100%; height: 620px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"Record({self._path!r})"
