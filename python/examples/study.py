"""A small study of a PyTorch policy, from its first match to a figure for a paper.

It asks how exploitable the policy is, and whether PQN learns to beat it sooner than DQN does.

pip install '.[torch]' && python python/examples/study.py runs/study
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import snake_arena

SEEDS = (1, 2, 3)


class Scorer(nn.Module):
    """Scores each move from its own row of the observation `moves`."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(features, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        scores: Tensor = self.layers(observations)[..., 0]
        return scores.masked_fill(~masks, -torch.inf)


def clone(agent: str, games: int) -> Scorer:
    """A network that has learned to make the moves of `agent`. Put your own in its place."""
    shown = snake_arena.demonstrations(agent, "heuristic", games=games, observation="moves")
    observations, masks, actions = map(torch.from_numpy, shown[:3])
    network = Scorer(observations.shape[-1])
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    for batch in torch.randint(len(actions), (20 * games, 256)):
        scores = network(observations[batch], masks[batch])
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(scores, actions[batch]))
        optimizer.step()
    return network


def main(out: Path, brief: bool) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    steps, games = (4_000, 4) if brief else (1_000_000, 200)
    network = clone("territory", games=2 if brief else 40)

    @torch.no_grad()
    def mine(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return np.asarray(network(*map(torch.from_numpy, (observations, masks))).argmax(1))

    result = snake_arena.evaluate(mine, "heuristic", games=games, observation="moves")
    print(f"The policy scores {result['score']:.2f} against heuristic.")

    budget = {"games": games, "final_games": games}
    attack = snake_arena.exploit(
        mine, observation="moves", out=out / "exploit", steps=steps, eval=budget, progress=False
    )
    print(f"An exploiter scores {attack.score:.2f} against it.")

    def learn(algorithm: str, seed: int) -> snake_arena.Run:
        return snake_arena.train(
            "duel",
            algorithm=algorithm,
            seed=seed,
            steps=steps,
            opponents=mine,
            eval={"opponents": mine, **budget},
            observation="moves",
            out=out / f"{algorithm}-{seed}",
            progress=False,
        )

    dqn, pqn = ([learn(algorithm, seed) for seed in SEEDS] for algorithm in ("dqn", "pqn"))
    verdict = snake_arena.compare([run.score for run in pqn], base=[run.score for run in dqn])
    print(f"PQN beside DQN: {verdict}")

    runs = [run.folder for run in dqn + pqn]
    panels = ["-y", "score", "--y-label", "score against the policy"]
    panels += ["-y", "lost_out_raced", "--y-label", f"races lost, of {games}"]
    looks = ["--label", "DQN", "--label", "PQN", "--title", "", "--size", "5.5x2.3in"]
    plot = [sys.executable, "-m", "snake_arena", "plot"]
    subprocess.run(
        [*plot, *runs, *panels, *looks, "--out", out / "figure.pdf", "--csv"], check=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the runs and the figure")
    parser.add_argument("--brief", action="store_true", help="only see that everything works")
    main(**vars(parser.parse_args()))
