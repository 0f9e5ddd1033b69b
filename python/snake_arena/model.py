"""Models trained by `snake-arena train`."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snake_arena import _native
from snake_arena._common import AgentName, Floats, Info, NativePlayer, PathName, ViewSettings
from snake_arena._names import Names


class Prediction(NamedTuple):
    """What a network says of one position or many."""

    #: For each action, its logit in a policy and otherwise its value. Masked ones have -inf.
    scores: Floats
    #: The position's value: a policy's critic, or else the highest score.
    value: Floats


class Model(NativePlayer):
    """A trained network. Calling it gives its moves, so it is also a `Policy`.

    `source` is a model file, its contents, a run folder, `champion` or another `Model`. There is
    a champion for each `game`; the default is the duel's.
    """

    def __init__(self, source: AgentName | bytes | Model, game: str | None = None) -> None:
        source = source.to_bytes() if isinstance(source, Model) else source
        self._player = self._network = _native.Network(source, game)
        self.name = "model" if isinstance(source, bytes) else str(source)
        #: The metadata of its file: `rules`, `observation`, `architecture`, `gamma` and more.
        self.info: Info = _metadata(self.to_bytes())
        self.game: str = self.info["game"]
        #: Whether its scores are logits, as PPO learns them, rather than the values of the actions.
        self.is_policy: bool = self.info["scores"] == "logits"

    @classmethod
    def untrained(cls, preset: PathName | None = None, **settings: Any) -> Model:
        """A new network with the layers that `train` would give it for the same arguments."""
        source = None if preset is None else os.fspath(preset)
        with tempfile.TemporaryDirectory() as models:
            network = _native.Network.untrained(source, Names(Path(models)).json(settings))
        return cls(network.to_bytes())

    @property
    def weights(self) -> dict[str, Floats]:
        """A copy of each tensor by its name, in the order of the layers."""
        return dict(self._network.weights())

    def with_weights(self, weights: Mapping[str, ArrayLike]) -> Model:
        """A model like this one with other `weights`, of the same names and shapes."""
        arrays = {name: np.asarray(array, np.float32) for name, array in weights.items()}
        return Model(self._network.with_weights(arrays).to_bytes())

    @property
    def settings(self) -> ViewSettings:
        """The keywords that make an environment show what this model was trained on."""
        return {
            "observation": self.info["observation"],
            "window_radius": self.info["window_radius"],
            "rules": self.info["rules"][self.game],
        }

    def values(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """The `scores` of `predict`: the value of each action, or its logit in a policy."""
        return self.predict(observations, masks).scores

    def predict(self, observations: ArrayLike, masks: ArrayLike) -> Prediction:
        """The score of each action and the value of the position, for one game or many."""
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
            return Prediction(np.empty(flags.shape, np.float32), np.empty(games, np.float32))
        scores, value = self._network.predict(floats.ravel(), flags.ravel().view(np.uint8))
        return Prediction(scores.reshape(flags.shape), value.reshape(games))

    def __call__(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.integer[Any]]:
        """The action of the highest score, for one game or many."""
        actions: NDArray[np.integer[Any]] = self.values(observations, masks).argmax(-1)
        return actions

    def to_bytes(self) -> bytes:
        """The contents of its safetensors file."""
        return self._network.to_bytes()

    def save(self, path: PathName) -> None:
        """Writes its file, which every command takes as an agent. An old one is replaced whole."""
        with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
            draft = Path(folder, "model")
            draft.write_bytes(self.to_bytes())
            draft.replace(path)

    def _lasting_name(self, folder: Path) -> str:
        # Named by its content, the file never changes under a run that is resumed.
        path = folder.absolute() / f"{hashlib.sha256(self.to_bytes()).hexdigest()[:12]}.safetensors"
        folder.mkdir(parents=True, exist_ok=True)
        self.save(path)
        return str(path)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, game={self.game!r})"


def _metadata(file: bytes) -> Info:
    """A safetensors file begins with the length of its header, which is JSON."""
    header = json.loads(file[8 : 8 + int.from_bytes(file[:8], "little")])
    metadata: Info = json.loads(header["__metadata__"]["snake_arena"])
    return metadata
