"""Stable-Baselines3 learns solo snake, and is judged against `greedy` on fresh games.

pip install '.[sb3]' && python python/examples/sb3_solo.py
"""

import sys

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sb3_contrib import MaskablePPO

from snake_arena import evaluate
from snake_arena.sb3 import make_vec_env

STEPS = 200_000


def main() -> None:
    torch.set_num_threads(1)
    env = make_vec_env("snake_arena/Solo-v0", 64, observation="moves", rewards={"food": 1})
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=64,
        batch_size=512,
        n_epochs=4,
        learning_rate=1e-3,
        gamma=0.97,
        seed=0,
        device="cpu",
    )
    model.learn(STEPS)

    def ppo(observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> ArrayLike:
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    greedy = evaluate("greedy", game="solo", games=500, seed=1)
    learned = evaluate(ppo, game="solo", games=500, seed=1, observation="moves")
    for result in (greedy, learned):
        low, high = result["mean_food_low"], result["mean_food_high"]
        print(f"{result['agent']}: {result['mean_food']:.2f} food, 95% {low:.2f} to {high:.2f}")
    if learned["mean_food_low"] <= greedy["mean_food_high"]:
        sys.exit("it did not get above greedy")


if __name__ == "__main__":
    main()
