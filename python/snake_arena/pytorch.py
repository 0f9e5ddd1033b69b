"""Our networks as PyTorch modules. It needs the extra `torch`."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, embedding_bag, layer_norm, relu

from snake_arena.board import BoardLayout
from snake_arena.model import Model

#: The plane of a `grid` that marks the mover's head.
HEAD_PLANE = 1
#: What the sum of the tokens is scaled by, beside their maximum.
TOKEN_SUM_SCALE = 0.25


class Network(nn.Module):
    """The network of `model`, with its weights as trainable parameters."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._architecture = model.info["architecture"]
        observation = model.info["observation"]
        self._scores_rows = observation.startswith("moves")
        is_board, rules = observation.startswith("board"), model.settings["rules"]
        self._layout = BoardLayout.of(model.game, rules, observation) if is_board else None
        self.weights = nn.ParameterDict(
            {_key(name): torch.from_numpy(array) for name, array in model.weights.items()}
        )

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        """The score of each action, as `Model.values` gives it, for a batch of games."""
        return self.predict(observations, masks)[0]

    def predict(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The score of each action and the value of each position, as `Model.predict` has them."""
        masks = masks.bool()

        def masked_mean(numbers: Tensor) -> Tensor:
            return (numbers * masks).sum(1, keepdim=True) / masks.sum(1, keepdim=True)

        # The value has the last output. A network without one makes no use of it.
        if self._scores_rows:
            allowed = self._head(observations[masks])
            outputs = allowed.new_zeros(*masks.shape, allowed.shape[1]).index_put((masks,), allowed)
            scores, value = outputs[..., 0], masked_mean(outputs[..., -1])
        else:
            layout = self._layout
            features = self._embed(observations, layout) if layout else self._convolve(observations)
            outputs = self._head(features)
            scores, value = outputs[:, : masks.shape[1]], outputs[:, -1:]
        has_value = self._model.info["scores"] != "action_values"
        if self._architecture["dueling"] and not has_value:
            scores = value + scores - masked_mean(scores)
        scores = scores.masked_fill(~masks, -torch.inf)
        return scores, value[:, 0] if has_value else scores.amax(1)

    def to_model(self) -> Model:
        """A model with the weights as they are now."""
        tensors = {name: self.weights[_key(name)] for name in self._model.weights}
        return self._model.with_weights(
            {name: tensor.detach().float().cpu().numpy() for name, tensor in tensors.items()}
        )

    def _embed(self, observations: Tensor, layout: BoardLayout) -> Tensor:
        features, tokens = layout.split(observations.long())
        sums = self._sum_rows("embedding_features", features)
        if "embedding_tokens" not in self.weights:
            return relu(sums)
        items = relu(self._sum_rows("embedding_tokens", tokens.flatten(0, 1)))
        items = items.view(-1, layout.tokens, items.shape[1])
        if "embedding_pooled" in self.weights:
            hidden = relu(sums + _pool(items) @ self.weights["embedding_pooled"])
        else:
            hidden = torch.cat([relu(sums), _pool(items)], 1)
        if "messages_own" not in self.weights:
            return hidden
        message = self._dense("messages_context", hidden).unsqueeze(1)
        second = relu(items @ self.weights["messages_own"] + message) * (tokens[..., :1] > 0)
        return torch.cat([hidden, _pool(second)], 1)

    def _sum_rows(self, table: str, indices: Tensor) -> Tensor:
        return embedding_bag(indices, self.weights[table], mode="sum", padding_idx=0)

    def _convolve(self, observations: Tensor) -> Tensor:
        planes = observations
        for index in range(len(self._architecture["channels"])):
            planes = relu(conv2d(planes, *self._layer(f"conv_{index}"), padding=1))
        for index in range(self._architecture["blocks"]):
            inner = relu(conv2d(planes, *self._layer(f"block_{index}_0"), padding=1))
            planes = relu(planes + conv2d(inner, *self._layer(f"block_{index}_1"), padding=1))
        if self._architecture["readout"] == "flatten":
            return planes.flatten(1)
        at_head = (planes * observations[:, [HEAD_PLANE]]).sum((2, 3))
        return torch.cat([at_head, planes.mean((2, 3))], 1)

    def _head(self, hidden: Tensor) -> Tensor:
        for index, width in enumerate(self._architecture["hidden"]):
            hidden = self._dense(f"dense_{index}", hidden)
            if self._architecture["layer_norm"]:
                hidden = layer_norm(hidden, [width], *self._layer(f"norm_{index}"))
            hidden = relu(hidden)
        return self._dense("output", hidden)

    def _dense(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self._layer(name)
        return torch.addmm(bias, inputs, weight)

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}_weight"], self.weights[f"{name}_bias"]


def _pool(tokens: Tensor) -> Tensor:
    return torch.cat([tokens.amax(1), tokens.sum(1) * TOKEN_SUM_SCALE], 1)


def _key(name: str) -> str:
    """The name of a parameter cannot hold a dot."""
    return name.replace(".", "_")
