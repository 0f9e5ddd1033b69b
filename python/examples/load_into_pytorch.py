"""Loads a model trained in Rust into PyTorch, and checks that both give the same values.

python python/examples/load_into_pytorch.py [champion | RUN_FOLDER | MODEL_FILE]
"""

import sys

import gymnasium
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, layer_norm, relu

from snake_arena import Model

HEAD_PLANE = 1


class Network(nn.Module):
    """Any architecture of `snake-arena train`, with its weights as trainable parameters."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.architecture = model.info["architecture"]
        self.scores_rows = model.info["observation"].startswith("moves")
        tensors = safetensors.torch.load(model.to_bytes())
        # The name of a parameter cannot hold a dot.
        self.weights = nn.ParameterDict({k.replace(".", "_"): v for k, v in tensors.items()})

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        hidden = observations if self.scores_rows else self.convolve(observations)
        for index, width in enumerate(self.architecture["hidden"]):
            hidden = self.dense(f"dense_{index}", hidden)
            if self.architecture["layer_norm"]:
                hidden = layer_norm(hidden, [width], *self.layer(f"norm_{index}"))
            hidden = relu(hidden)
        outputs = self.dense("output", hidden)
        values = self.duel(outputs, masks) if self.architecture["dueling"] else outputs.flatten(1)
        return values.masked_fill(~masks, -torch.inf)

    def convolve(self, observations: Tensor) -> Tensor:
        planes = observations
        for index in range(len(self.architecture["channels"])):
            planes = relu(conv2d(planes, *self.layer(f"conv_{index}"), padding=1))
        for index in range(self.architecture["blocks"]):
            inner = relu(conv2d(planes, *self.layer(f"block_{index}_0"), padding=1))
            planes = relu(planes + conv2d(inner, *self.layer(f"block_{index}_1"), padding=1))
        if self.architecture["readout"] == "flatten":
            return planes.flatten(1)
        at_head = (planes * observations[:, [HEAD_PLANE]]).sum((2, 3))
        return torch.cat([at_head, planes.mean((2, 3))], 1)

    def duel(self, outputs: Tensor, masks: Tensor) -> Tensor:
        """The position's value, plus each move's advantage over the mean of the allowed moves."""

        def mean(values: Tensor) -> Tensor:
            return (values * masks).sum(1, keepdim=True) / masks.sum(1, keepdim=True)

        if self.scores_rows:
            advantages, value = outputs[..., 0], mean(outputs[..., 1])
        else:
            advantages, value = outputs[:, :-1], outputs[:, -1:]
        return value + advantages - mean(advantages)

    def dense(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self.layer(name)
        return inputs @ weight + bias

    def layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}_weight"], self.weights[f"{name}_bias"]


@torch.no_grad()
def largest_difference(model: Model, games: int = 16, steps: int = 100) -> float:
    """Compares the two over the positions of the model's own games."""
    network, largest = Network(model), 0.0
    env_id = f"snake_arena/{model.game.title()}-v0"
    env = gymnasium.make_vec(env_id, games, **model.settings)
    observations, info = env.reset(seed=0)
    for _ in range(steps):
        masks = info["action_mask"].astype(bool)
        in_rust = model.values(observations, masks)
        in_torch = network(torch.from_numpy(observations), torch.from_numpy(masks)).numpy()
        largest = max(largest, float(abs(in_rust[masks] - in_torch[masks]).max()))
        observations, _, _, _, info = env.step(in_rust.argmax(1))
    return largest


if __name__ == "__main__":
    model = Model(sys.argv[1] if len(sys.argv) > 1 else "champion")
    difference = largest_difference(model)
    print(f"{model}: the values in PyTorch and in Rust differ by at most {difference:.1e}")
    sys.exit(difference > 1e-3)
