"""Our dense networks' shape for Stable-Baselines3: one trunk for the policy and the critic."""

import itertools
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Box, flatdim
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from snake_arena import BoardLayout
from snake_arena.sb3 import MultiHot


class SharedMlp(BaseFeaturesExtractor):
    """Dense layers over the flat observation, or with a `layout` over its multi-hot form."""

    def __init__(self, space: Box[Any], widths: Sequence[int], layout: BoardLayout | None) -> None:
        super().__init__(space, widths[-1])
        self.layers = nn.Sequential(MultiHot(space, layout) if layout else nn.Flatten())
        inputs = layout.multi_hot_len if layout else flatdim(space)
        for before, after in itertools.pairwise([inputs, *widths]):
            self.layers.extend([nn.Linear(before, after), nn.ReLU()])

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = self.layers(observations)
        return features


def shared_mlp(widths: Sequence[int], layout: BoardLayout | None = None) -> dict[str, Any]:
    """The `policy_kwargs` that put the outputs straight on such a trunk."""
    return {
        "features_extractor_class": SharedMlp,
        "features_extractor_kwargs": {"widths": widths, "layout": layout},
        "net_arch": [],
    }
