"""PPO in PyTorch that learns the duel from random weights, by moving both snakes.

pip install '.[torch]' && python python/examples/self_play_ppo.py self-play.safetensors
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

import snake_arena
from snake_arena import DuelSelfPlayVectorEnv, Model
from snake_arena.pytorch import Network

GAMES, ROLLOUT, BATCH = 256, 32, 512
GAMMA, LAMBDA, CLIP = 0.99, 0.85, 0.2
LEARNING_RATE, VALUE_WEIGHT, ENTROPY_BONUS = 2e-3, 5.0, 0.01
# Self-play does not come upon rings from the usual start, and their reward would come too late.
STARTS = {"usual": 0.2, "random": 0.64, "ring": 0.16, "cut": 64}
EARLY_ENDING = {"share": 1.0, "win_chance": 0.2}


class Samples(NamedTuple):
    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    advantages: Tensor


class Player:
    """Moves for both snakes in all games."""

    def __init__(self, network: Network, model: Model) -> None:
        self.network = network
        self.envs = DuelSelfPlayVectorEnv(
            GAMES,
            autoreset_mode="SameStep",
            starts=STARTS,
            early_ending=EARLY_ENDING,
            **model.settings,
        )
        self.seen, self.info = self.envs.reset(seed=0)

    @torch.no_grad()
    def rollout(self) -> Samples:
        steps, pay = [], []
        for _ in range(ROLLOUT):
            seen, mask = torch.from_numpy(self.seen), torch.from_numpy(self.info["action_mask"])
            logits, value = self.network.predict(seen, mask)
            action = torch.multinomial(logits.softmax(1), 1)
            steps.append((seen, mask, action, logits.log_softmax(1).gather(1, action), value))
            pay.append(self.step(action[:, 0].numpy()))
        # The next position's value is its mover's, so it counts against the other snake.
        advantages, following = [], self.value(self.seen, self.info["action_mask"])
        for (*_, value), (reward, sign) in zip(reversed(steps), reversed(pay), strict=True):
            advantages.append(reward + GAMMA * sign * following - value)
            following = value + LAMBDA * advantages[-1]
        columns = [*zip(*steps, strict=True), advantages[::-1]]
        return Samples(*(torch.cat(list(column)) for column in columns))

    def step(self, actions: np.ndarray) -> tuple[Tensor, Tensor]:
        """The movers' rewards, and the sign of the next position's value: 0 if it is a new game."""
        mover = self.info["mover"]
        self.seen, reward, terminated, truncated, self.info = self.envs.step(actions)
        if (cut := truncated & ~terminated).any():
            last = self.info["final_info"]
            value = self.value(np.stack(self.info["final_obs"][cut]), last["action_mask"][cut])
            reward[cut] += GAMMA * np.where(last["mover"] == mover, 1, -1)[cut] * value.numpy()
        sign = np.where(self.info["mover"] == mover, 1, -1) * ~(terminated | truncated)
        return torch.from_numpy(reward), torch.from_numpy(sign)

    def value(self, seen: np.ndarray, masks: np.ndarray) -> Tensor:
        return self.network.predict(torch.from_numpy(seen), torch.from_numpy(masks))[1]


def ppo_loss(network: Network, batch: Samples) -> Tensor:
    logits, values = network.predict(batch.observations, batch.masks)
    log_chances = logits.log_softmax(1)
    ratio = (log_chances.gather(1, batch.actions) - batch.log_chances).exp()[:, 0]
    scaled = (batch.advantages - batch.advantages.mean()) / (batch.advantages.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
    entropy = -(log_chances.exp() * log_chances.masked_fill(batch.masks == 0, 0)).sum(1).mean()
    error = mse_loss(values, batch.values + batch.advantages)
    return VALUE_WEIGHT * error - gain - ENTROPY_BONUS * entropy


def main(out: Path, observation: str, steps: int, games: int) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    first = Model.untrained(
        algorithm="ppo", env={"observation": observation}, network={"hidden": [64, 32]}
    )
    network = Network(first)
    player, optimizer = Player(network, first), torch.optim.Adam(network.parameters(), fused=True)
    for step in range(0, steps, GAMES * ROLLOUT):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        samples = player.rollout()
        for rows in torch.split(torch.randperm(GAMES * ROLLOUT), BATCH):
            optimizer.zero_grad()
            torch.autograd.backward(ppo_loss(network, Samples(*(one[rows] for one in samples))))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
    model = network.to_model()
    model.save(out)
    for opponent in ("greedy", "heuristic"):
        result = snake_arena.evaluate(model, opponent, games=games, threads=1)
        print(
            "{score:.3f} ({score_low:.3f} to {score_high:.3f}) against {opponent}".format(**result)
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the file for the model")
    parser.add_argument("--observation", default="moves", help="or board, which learns far slower")
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--games", type=int, default=1000, help="games against each judge")
    main(**vars(parser.parse_args()))
