"""Compares the learning curve of our PPO with that of sb3-contrib's MaskablePPO, step for step.

Both learn solo on a 6×6 board from `grid-v1`, with the same network and settings. They still differ
in their first weights, in Adam's epsilon, and in whether advantages are normalised over a rollout
(ours) or over a minibatch. It needs the package with its extra `sb3`.
"""

import argparse
import statistics
import tempfile
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from shared_mlp import shared_mlp
from stable_baselines3.common.callbacks import ConvertCallback

import snake_arena
from snake_arena.sb3 import make_vec_env

RULES = {"rows": 6, "columns": 6, "start_length": 3}
REWARDS = {"food": 0.1, "win": 1.0, "loss": -1.0}
WIDTHS = [64, 64]
GAMES, ROLLOUT, BATCH, EPOCHS = 64, 32, 512, 4
LEARNING_RATE, MAX_GRADIENT_NORM = 1e-3, 0.5
GAMMA, LAMBDA, CLIP, ENTROPY, VALUE_WEIGHT = 0.97, 0.9, 0.2, 0.01, 0.5


def our_curve(seed: int, points: int, every: int) -> list[float]:
    """The mean food of the training games that ended in each stretch of `every` steps."""
    curve: list[float] = []

    def note(kind: str, row: dict[str, Any]) -> None:
        if kind == "train":
            curve.append(row["episode_food"])

    with tempfile.TemporaryDirectory() as folder:
        snake_arena.train(
            "solo",
            out=folder,
            progress=note,
            threads=1,
            seed=seed,
            algorithm="ppo",
            steps=points * every,
            log_every=every,
            games_at_once=GAMES,
            gamma=GAMMA,
            rules=RULES,
            env={"observation": "grid", "rewards": REWARDS},
            network={"hidden": WIDTHS},
            optimizer={
                "learning_rate": LEARNING_RATE,
                "decay_to": 1,
                "max_gradient_norm": MAX_GRADIENT_NORM,
            },
            ppo={
                "rollout": ROLLOUT,
                "batch": BATCH,
                "epochs": EPOCHS,
                "lambda": LAMBDA,
                "clip": CLIP,
                "entropy": ENTROPY,
                "entropy_end": ENTROPY,
                "value_weight": VALUE_WEIGHT,
            },
            eval={"games": 2, "final_games": 2},
        )
    return curve


def their_curve(seed: int, points: int, every: int) -> list[float]:
    """The same for MaskablePPO."""
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env("snake_arena/Solo-v0", GAMES, rules=RULES, rewards=REWARDS),
        policy_kwargs=shared_mlp(WIDTHS),
        learning_rate=LEARNING_RATE,
        max_grad_norm=MAX_GRADIENT_NORM,
        n_steps=ROLLOUT,
        batch_size=BATCH,
        n_epochs=EPOCHS,
        gamma=GAMMA,
        gae_lambda=LAMBDA,
        clip_range=CLIP,
        ent_coef=ENTROPY,
        vf_coef=VALUE_WEIGHT,
        # Game `i` has the seed `seed + i`, so neighbouring seeds would share games.
        seed=seed * GAMES,
        device="cpu",
    )
    eaten: list[list[int]] = [[] for _ in range(points)]

    def note(variables: dict[str, Any], _: dict[str, Any]) -> bool:
        stretch = (model.num_timesteps - 1) // every
        eaten[stretch] += [info["food"] for info in variables["infos"] if info]
        return True

    model.learn(points * every, ConvertCallback(note))
    return [statistics.mean(stretch) for stretch in eaten]


def cell(by_seed: tuple[float, ...]) -> str:
    return f"{statistics.mean(by_seed):.1f} ({min(by_seed):.1f} to {max(by_seed):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--points", type=int, default=6, help="rows of the table")
    parser.add_argument("--rollouts", type=int, default=40, help="rollouts for each row")
    options = parser.parse_args()
    if min(vars(options).values()) < 1:
        parser.error("each number must be 1 or more")
    torch.set_num_threads(1)
    every = options.rollouts * GAMES * ROLLOUT
    ours, theirs = (
        zip(*(curve(seed, options.points, every) for seed in range(options.seeds)), strict=True)
        for curve in (our_curve, their_curve)
    )
    print(f"Food in a training game: the mean of {options.seeds} seeds, and their range.\n")
    print("| steps | ours | MaskablePPO |\n|--:|--:|--:|")
    for point, (our, their) in enumerate(zip(ours, theirs, strict=True), 1):
        print(f"| {point * every:,} | {cell(our)} | {cell(their)} |")


if __name__ == "__main__":
    main()
