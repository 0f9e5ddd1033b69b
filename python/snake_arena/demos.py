"""Games as arrays to learn from."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from snake_arena import _native
from snake_arena._common import POSITION, Flags, Floats, Player, Rules
from snake_arena.evaluation import series
from snake_arena.record import Record

Source: TypeAlias = Record | str | os.PathLike[str]


class Demonstrations(NamedTuple):
    """Moves with what their player saw. Each array has a row for each move, in the order played."""

    #: As an environment shows them.
    observations: Floats
    #: The action masks.
    masks: Flags
    #: As an environment takes them. A fatal move may lie outside its mask.
    actions: NDArray[np.int64]
    #: How the game ended for the mover: 1, 0.5 or 0, and NaN if its record is unfinished.
    results: Floats
    #: The mover: 0 for white, 1 for pink.
    seats: NDArray[np.int64]
    #: The number of the game, from 0.
    games: NDArray[np.int64]
    #: What an environment pays the mover for this move, and for the replies up to its next one.
    rewards: Floats
    #: Whether it is the mover's last move of a game that came to an end.
    terminated: Flags
    #: Whether it is the mover's last move of a game that was cut short.
    truncated: Flags


def demonstrations(
    agent: Player,
    opponent: Player | None = None,
    *,
    game: str | None = None,
    games: int = 10,
    seed: int = 0,
    rules: Rules | None = None,
    observation: str = "grid",
    window_radius: int | None = None,
    rewards: Mapping[str, float] | None = None,
    threads: int | None = None,
) -> Demonstrations:
    """The moves of `agent` in the games that `evaluate` would play with the same arguments."""
    settings = {"observation": observation, "window_radius": window_radius, "rewards": rewards}
    if observation == POSITION:
        raise ValueError("demonstrations are arrays; `Record.positions` has a game's positions")
    match = series(agent, opponent, game, games, seed, rules, observation, window_radius)
    return Demonstrations(*_native.demonstrate(match.records(threads), settings))


def read_demonstrations(
    records: Source | Iterable[Source],
    *,
    player: str | None = None,
    observation: str = "grid",
    window_radius: int | None = None,
    rewards: Mapping[str, float] | None = None,
) -> Demonstrations:
    """The moves in record files, or in folders of them. `player` keeps only those of that name."""
    games = list(_records(records))
    chosen: list[tuple[_native.Record, int | None]] = []
    for game in games:
        seats = [seat for seat, name in enumerate(game.players) if player in (None, name)]
        if seats:
            chosen.append((game._record, seats[0] if len(seats) == 1 else None))
    if games and not chosen:
        names = sorted({name for game in games for name in game.players})
        raise ValueError(f"no record has the player {player!r}; they have {names}")
    settings = {"observation": observation, "window_radius": window_radius, "rewards": rewards}
    return Demonstrations(*_native.demonstrate(chosen, settings))


def _records(source: Source | Iterable[Source]) -> Iterator[Record]:
    if isinstance(source, Record):
        yield source
    elif not isinstance(source, str | os.PathLike):
        for one in source:
            yield from _records(one)
    elif Path(source).is_dir():
        files = [file for file in Path(source).rglob("*") if file.suffix.lower() in _SUFFIXES]
        if not files:
            raise ValueError(f"{os.fspath(source)} holds no .snake or .rec files")
        yield from map(Record, sorted(files))
    else:
        yield Record(source)


_SUFFIXES = (".snake", ".rec")
