"""Loads a model trained in Rust into PyTorch, and checks that both give the same values.

python python/examples/load_into_pytorch.py [champion | RUN_FOLDER | MODEL_FILE]
"""

import sys

import gymnasium
import torch

from snake_arena import Model
from snake_arena.pytorch import Network


@torch.no_grad()
def largest_difference(model: Model, games: int = 16, steps: int = 100) -> float:
    """Compares the two over the positions of the model's own games."""
    network, largest = Network(model), 0.0
    env_id = f"snake_arena/{model.game.title()}-v0"
    env = gymnasium.make_vec(env_id, games, **model.settings)
    observations, info = env.reset(seed=0)
    for _ in range(steps):
        masks = info["action_mask"].astype(bool)
        scores, value = model.predict(observations, masks)
        in_torch = network.predict(torch.from_numpy(observations), torch.from_numpy(masks))
        differences = in_torch[0].numpy()[masks] - scores[masks], in_torch[1].numpy() - value
        largest = max(largest, *(float(abs(difference).max()) for difference in differences))
        observations, _, _, _, info = env.step(scores.argmax(1))
    return largest


if __name__ == "__main__":
    model = Model(sys.argv[1] if len(sys.argv) > 1 else "champion")
    difference = largest_difference(model)
    print(f"{model}: the values in PyTorch and in Rust differ by at most {difference:.1e}")
    sys.exit(difference > 1e-3)
