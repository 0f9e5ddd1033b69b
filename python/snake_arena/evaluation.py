"""Judges agents and Python callables as `snake-arena eval` and `tournament` do."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from snake_arena import _native
from snake_arena._common import Info, Player, Rules, label_of, seated, sight


def evaluate(
    agent: Player,
    opponent: Player | Sequence[Player] | None = None,
    *,
    game: str | None = None,
    games: int = 1000,
    seed: int = 0,
    rules: Rules | None = None,
    observation: str = "grid",
    window_radius: int | None = None,
    threads: int | None = None,
    records: str | os.PathLike[str] | None = None,
) -> Info:
    """Plays a match, and returns what `snake-arena eval --json` would print.

    Either side is an agent's name, a `Model` or a `Policy`, which is shown `observation` and is
    only called on this thread. With `observation="position"` it is a `PositionPolicy`. The game is
    the one that an agent was made for, or else the duel, where the default opponent is `heuristic`.
    By default, a model brings its own rules. In Battlesnake, a list of opponents has a snake each.
    `records` is a new or empty folder in which every game is saved.
    """
    match = series(agent, opponent, game, games, seed, rules, observation, window_radius)
    return dict(json.loads(match.evaluate(threads, records)))


def series(
    agent: Player,
    opponent: Player | Sequence[Player] | None,
    game: str | None,
    games: int,
    seed: int,
    rules: Rules | None,
    observation: str,
    window_radius: int | None,
) -> _native.Series:
    """A match that is ready to be played."""
    others: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
    players = [agent, *(one for one in others if one is not None)]
    labels = list(map(label_of, players))
    sides = seated(agent, observation), [seated(one, observation) for one in players[1:]]
    settings = {"rules": rules, **sight(observation, window_radius)}
    return _native.Series(*sides, labels, game, games, seed, settings)


def tournament(
    entrants: Mapping[str, Player],
    *,
    games: int = 2,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    rules: Rules | None = None,
    observation: str | Mapping[str, str] = "grid",
    window_radius: int | None = None,
    threads: int | None = None,
) -> list[Info]:
    """Lets each pair of entrants play `games` duels, and returns the standings, best first.

    `entrants` maps names to what `evaluate` takes as a side. `observation` is shown to every
    `Policy`, or is a dict with one for each name. With `out`, that folder gets the results, the
    records and the site, as from `snake-arena tournament`.
    """
    if not isinstance(entrants, Mapping):
        raise TypeError("`entrants` must be a dict of names and agents")
    sights = dict.fromkeys(entrants, observation) if isinstance(observation, str) else observation
    if strangers := [name for name in sights if name not in entrants]:
        raise ValueError(f"`observation` names {strangers[0]!r}, which is not an entrant")
    field = [
        (name, seated(one, sights.get(name)), sight(sights.get(name), window_radius))
        for name, one in entrants.items()
    ]
    results = json.loads(_native.tournament(field, games, seed, out, threads, {"rules": rules}))
    standings: list[Info] = results["standings"]
    for row in standings:
        if row["forfeits"]:
            note = f"{row['name']!r} forfeited {row['forfeits']} games: {row['first_forfeit']!r}"
            warnings.warn(note, _native.ForfeitWarning, stacklevel=2)
    return standings
