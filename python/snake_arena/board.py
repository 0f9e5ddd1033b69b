"""The parts of a `board` observation, and a dense form of it."""

from __future__ import annotations

import dataclasses
from typing import Any, TypeVar

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray

from snake_arena import _native

Indices = TypeVar("Indices", bound=Any)


@dataclasses.dataclass(frozen=True)
class BoardLayout:
    """The sizes of a `board` observation, which is a list of indices.

    The list has `slots` features, each below `vocabulary`. Then come `tokens` tokens, one for each
    item, of `token_len` indices below `token_vocabulary`. Index 0 is padding in both parts.
    """

    slots: int
    vocabulary: int
    tokens: int
    token_len: int
    token_vocabulary: int

    @classmethod
    def of(cls, game: str = "duel", rules: Any = None, observation: str = "board") -> BoardLayout:
        """The layout for a game, with `rules` and `observation` as an environment takes them."""
        settings = {"observation": observation, "rules": rules}
        layout = _native.Engine(game, None, 1, 1, settings, None).layout
        if layout is None:
            raise ValueError(f"`{observation}` is no list of indices; use `board` or `board-v2`")
        return cls(*layout)

    @property
    def multi_hot_len(self) -> int:
        """The length of one observation's dense form."""
        return self.vocabulary + self.tokens * self.token_vocabulary

    def space(self) -> Box[Any]:
        """The observation space."""
        counts = [self.slots, self.tokens * self.token_len]
        highest = np.array([self.vocabulary, self.token_vocabulary], np.float32).repeat(counts) - 1
        return Box(np.zeros_like(highest), highest, dtype=np.float32)

    def split(self, observations: Indices) -> tuple[Indices, Indices]:
        """An array or a tensor as features `[..., slots]` and tokens `[..., tokens, token_len]`."""
        shape = (*observations.shape[:-1], self.tokens, self.token_len)
        return observations[..., : self.slots], observations[..., self.slots :].reshape(shape)

    def offsets(self) -> NDArray[np.int64]:
        """For each place in the list, where its index 0 lies in the dense form."""
        starts = self.vocabulary + self.token_vocabulary * np.arange(self.tokens)
        return np.concatenate([np.zeros(self.slots, np.int64), starts.repeat(self.token_len)])

    def multi_hot(self, observations: ArrayLike) -> NDArray[np.float32]:
        """The dense form of one observation or many: 1 for each index that is listed, otherwise 0.

        The features come first, then a block for each token. Padding leaves no mark.
        """
        listed, highest = np.asarray(observations), self.space().high
        if listed.shape[-1:] != highest.shape:
            raise ValueError(f"the observations have the shape {listed.shape}, not {highest.shape}")
        if not ((listed >= 0) & (listed <= highest) & (listed % 1 == 0)).all():
            raise ValueError("the observations hold numbers that are no indices of `board`")
        dense = np.zeros((*listed.shape[:-1], self.multi_hot_len), np.float32)
        np.put_along_axis(dense, listed.astype(np.int64) + self.offsets(), listed > 0, -1)
        return dense
