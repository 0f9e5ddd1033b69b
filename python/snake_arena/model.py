"""Models trained by `snake-arena train`."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snake_arena import _native
from snake_arena._common import AgentName, Floats, Info, SoloSettings


class Model:
    """A trained network. Calling it gives its moves, so it is also a `Policy`.

    `source` is a model file, its contents, a run folder or `champion`. There is a champion for
    each `game`; the default is the duel's.
    """

    def __init__(self, source: AgentName | bytes, game: str | None = None) -> None:
        self._network = _native.Network(source, game)
        self.name = "model" if isinstance(source, bytes) else str(source)
        #: The metadata of its file: `rules`, `observation`, `architecture`, `gamma` and more.
        self.info: Info = _metadata(self.to_bytes())
        self.game: str = self.info["game"]

    @property
    def settings(self) -> SoloSettings:
        """The keywords that make an environment show what this model was trained on."""
        return {
            "observation": self.info["observation"],
            "window_radius": self.info["window_radius"],
            "rules": self.info["rules"][self.game],
        }

    def values(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The value of each action, or minus infinity outside the mask, for one game or many."""
        floats, flags = np.asarray(observations, np.float32), np.asarray(masks, np.bool_)
        shape, actions = tuple(self._network.observation_shape), self._network.actions
        games = floats.shape[: -len(shape)]
        if floats.shape != (*games, *shape):
            raise ValueError(
                f"the observations have the shape {floats.shape}, but the model sees "
                f"`{self.info['observation']}` of {self.game}, with the shape {shape}"
            )
        if flags.shape != (*games, actions):
            raise ValueError(f"the masks have the shape {flags.shape}, not {(*games, actions)}")
        if floats.size == 0:
            return np.empty(flags.shape, np.float32)
        values = self._network.values(floats.ravel(), flags.ravel().view(np.uint8))
        return values.reshape(flags.shape)

    def __call__(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.integer[Any]]:
        """The action of the highest value, for one game or many."""
        actions: NDArray[np.integer[Any]] = self.values(observations, masks).argmax(-1)
        return actions

    def to_bytes(self) -> bytes:
        """The contents of its safetensors file."""
        return self._network.to_bytes()

    def __repr__(self) -> str:
        return f"Model({self.name!r}, game={self.game!r})"


def _metadata(file: bytes) -> Info:
    """A safetensors file begins with the length of its header, which is JSON."""
    header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
    metadata: Info = json.loads(header["__metadata__"]["snake_arena"])
    return metadata
