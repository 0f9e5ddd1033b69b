"""Settings name their agents, so models and policies must be given names."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from snake_arena._common import Info, NativePlayer, Player, label_of, seated, sight


class Names:
    """Names players. A `Model` is saved in `models`, and a policy becomes `callable:NAME(SIGHT)`.

    `observation` is what each policy is shown, or a dict with one for each by its name. Without
    one, a policy is shown what it was in the `stored` settings, or else the grid.
    """

    def __init__(
        self,
        models: Path,
        observation: str | Mapping[str, str] | None = None,
        window_radius: int | None = None,
        stored: str = "",
    ) -> None:
        #: Each policy as the native module takes it.
        self.callables: list[tuple[str, object, Info]] = []
        if isinstance(observation, Mapping):
            observation = {_stem(name): seen for name, seen in observation.items()}
        self._models, self._observation, self._radius = models, observation, window_radius
        self._stored = {
            name: (seen, int(radius) if radius else None)
            for name, seen, radius in re.findall(r"callable:([\w.-]+)\(([\w-]+),?(\d*)\)", stored)
        }
        self._policies: dict[str, tuple[Player, str]] = {}

    def of(self, player: Player, label: str | None = None) -> str:
        """The name that stands for `player`. A policy is called `label`, or after its function."""
        if isinstance(player, NativePlayer):
            return player._lasting_name(self._models)
        if isinstance(player, str | os.PathLike):
            return os.fspath(player)
        if not callable(player):
            raise TypeError(f"{player!r} is not an agent's name, a `Model` or a callable")
        known = [name for policy, name in self._policies.values() if policy == player]
        return "callable:" + (known[0] if known else self._add(player, label or label_of(player)))

    def json(self, settings: Mapping[str, Any]) -> str:
        """A run's settings, where `None` leaves a key out."""

        def plain(value: Any, key: str = "") -> Any:
            if key == "opponents" and isinstance(value, Mapping) and "agent" not in value:
                value = [{"agent": one, "weight": weight} for one, weight in value.items()]
            if isinstance(value, Mapping):
                return {key: plain(one, key) for key, one in value.items() if one is not None}
            if isinstance(value, list | tuple):
                return [plain(one) for one in value]
            if isinstance(value, np.ndarray | np.generic):
                return value.tolist()
            is_player = callable(value) or isinstance(value, NativePlayer | os.PathLike)
            return self.of(value) if is_player else value

        return json.dumps(plain(settings), allow_nan=False)

    def check_observation(self) -> None:
        """Refuses an `observation` that no policy is shown."""
        given = self._observation
        if not self._policies and (given is not None or self._radius is not None):
            advice = 'a learner sees `env={"observation": ...}`'
            raise ValueError(f"`observation` is for policies, and none is given; {advice}")
        if isinstance(given, Mapping) and (strangers := given.keys() - self._policies.keys()):
            known = ", ".join(self._policies)
            raise ValueError(
                f"`observation` names {min(strangers)!r}, but the policies are {known}"
            )

    def _add(self, policy: Player, label: str) -> str:
        stem = _stem(label)
        numbered = (f"{stem}-{number}" for number in range(2, len(self._policies) + 2))
        short = next(name for name in (stem, *numbered) if name not in self._policies)
        given = self._observation
        if isinstance(given, Mapping):
            given = given.get(short)
        seen, radius = self._stored.get(short, ("grid", None))
        seen, radius = given or seen, self._radius or radius
        name = f"{short}({seen},{radius})" if radius else f"{short}({seen})"
        self._policies[short] = policy, name
        self.callables.append((name, seated(policy, seen), sight(seen, radius)))
        return name


def _stem(label: str) -> str:
    """`label` as part of an agent's name."""
    return re.sub(r"[^\w.-]+", "_", label.strip("<>")) or "policy"
