"""Judges agents and Python callables as `snake-arena eval`, `tournament` and `ladder` do."""

from __future__ import annotations

import json
import math
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from snake_arena import _native
from snake_arena._common import Info, PathName, Player, Rules, label_of, seated, sight
from snake_arena._names import Names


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
    records: PathName | None = None,
) -> Info:
    """Plays a match, and returns what `snake-arena eval --json` would print.

    Either side is an agent's name, a `Model` or a `Policy`, which is shown `observation` and is
    only called on this thread. With `observation="position"` it is a `PositionPolicy`. The game is
    the one that an agent was made for, or else the duel, where the default opponent is `heuristic`.
    By default, a model brings its own rules. In Battlesnake, a list of opponents has a snake each.
    In solo the opponent plays the same deals, and the result has the agent's `lead` over it.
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
    out: PathName | None = None,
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
    _warn_of_forfeits(standings)
    return standings


def ladder(
    runs: PathName | Iterable[PathName],
    anchors: Player | Sequence[Player] | Mapping[str, Player] = "heuristic",
    *,
    game: str | None = None,
    games: int | None = None,
    seed: int = 0,
    rules: Rules | None = None,
    observation: str | Mapping[str, str] | None = None,
    window_radius: int | None = None,
    threads: int | None = None,
) -> Info:
    """Rates the models that runs or sweeps have kept, and returns what `ladder --json` would print.

    `anchors` are what `evaluate` takes as a side, or a dict of names and those. The first is at
    0 Elo. `observation` is shown to every `Policy`, or is a dict with one for each name. `games`
    are those of each pair. Each folder gets the ratings, the matrix of scores and their pictures.
    """
    folders = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    listed: Any = anchors if isinstance(anchors, list | tuple) else [anchors]
    labelled = anchors.items() if isinstance(anchors, Mapping) else map(_labelled, listed)
    with tempfile.TemporaryDirectory() as models:
        names = Names(Path(models), observation, window_radius)
        named = [(label, names.of(one, label)) for label, one in labelled]
        names.check_observation()
        chosen = game, {"rules": rules}
        text = _native.ladder(folders, named, names.callables, chosen, games, seed, threads)
    results: Info = json.loads(text)
    _warn_of_forfeits(results["anchors"])
    return results


def compare(results: Iterable[float], base: Iterable[float]) -> Info:
    """Compares two settings by a result of each of their seeds, as a sweep's summary does.

    It gives a `verdict`, the `difference` of their interquartile means and the probability of
    `improvement`. Both have the `_low` and `_high` ends of a 95% interval, which needs three seeds
    on each side. The difference has none if those seeds do not vary.
    """
    sides = [list(map(float, side)) for side in (results, base)]
    if not all(side and all(map(math.isfinite, side)) for side in sides):
        raise ValueError("`results` and `base` each need a finite number for every seed")
    return dict(json.loads(_native.compare(*sides)))


def _labelled(player: Player) -> tuple[str, Player]:
    return label_of(player), player


def _warn_of_forfeits(rows: list[Info]) -> None:
    for row in rows:
        if row["forfeits"]:
            note = f"{row['name']!r} forfeited {row['forfeits']} games: {row['first_forfeit']!r}"
            warnings.warn(note, _native.ForfeitWarning, stacklevel=3)
