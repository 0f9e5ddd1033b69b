"""Clones `search` in PyTorch, improves the clone by self-play, and enters both in a tournament.

pip install '.[torch]' && python python/examples/clone_and_self_play.py runs/clone
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

import snake_arena
from snake_arena import Demonstrations, Model
from snake_arena.pytorch import Network

GAMES, ROLLOUT, BATCH = 128, 64, 512
GAMMA, LAMBDA, CLIP = 0.99, 0.9, 0.2


def clone(network: Network, shown: Demonstrations, epochs: int) -> None:
    """Teaches the network to make the moves that it is shown."""
    observations, masks, actions = map(torch.from_numpy, shown[:3])
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(actions)), BATCH):
            loss = cross_entropy(network(observations[batch], masks[batch]), actions[batch])
            descend(optimizer, network, loss)


def self_play(network: Network, rounds: int) -> None:
    """PPO against the network as it is at each moment."""

    @torch.no_grad()
    def itself(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = network(torch.from_numpy(observations), torch.from_numpy(masks))
        return np.asarray(logits.argmax(1))

    rewards, early = {"food": 0.1, "opponent_food": -0.1}, {"share": 1.0}
    env = snake_arena.DuelVectorEnv(
        GAMES,
        itself,
        autoreset_mode="SameStep",
        observation="moves",
        rewards=rewards,
        early_ending=early,
    )
    seen = torch.from_numpy(env.reset(seed=1)[0])
    optimizer = torch.optim.Adam(network.parameters())
    for done in range(rounds):
        optimizer.param_groups[0]["lr"] = 7e-4 * (1 - done / rounds)
        steps, paid = [], []
        with torch.no_grad():
            for _ in range(ROLLOUT):
                mask = torch.from_numpy(env.action_masks())
                logits, value = network.predict(seen, mask)
                action = torch.multinomial(logits.softmax(1), 1)[:, 0]
                steps.append((seen, mask, action, log_chance(logits, action), value))
                seen, reward, ended = map(torch.from_numpy, env.step(action.numpy())[:3])
                paid.append((value, reward, ~ended))
            next_value = network.predict(seen, torch.from_numpy(env.action_masks()))[1]
        advantages = [torch.zeros(GAMES)]
        for value, reward, goes_on in reversed(paid):
            future = next_value + LAMBDA * advantages[0]
            advantages.insert(0, reward + GAMMA * goes_on * future - value)
            next_value = value
        columns = [*map(torch.cat, zip(*steps, strict=True)), torch.cat(advantages[:-1])]
        for batch in torch.split(torch.randperm(GAMES * ROLLOUT), BATCH):
            descend(optimizer, network, ppo_loss(network, [column[batch] for column in columns]))


def ppo_loss(network: Network, batch: list[Tensor]) -> Tensor:
    seen, mask, action, old_log_chance, old_value, advantage = batch
    logits, value = network.predict(seen, mask)
    ratio = (log_chance(logits, action) - old_log_chance).exp()
    scaled = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled).mean()
    return mse_loss(value, old_value + advantage) - gain


def log_chance(logits: Tensor, action: Tensor) -> Tensor:
    return -cross_entropy(logits, action, reduction="none")


def descend(optimizer: torch.optim.Optimizer, network: Network, loss: Tensor) -> None:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()


def main(out: Path, brief: bool) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    games, epochs, rounds, pair_games = (2, 1, 1, 2) if brief else (50, 6, 130, 200)
    network = Network(Model.untrained(algorithm="ppo", network={"hidden": [64, 32]}))
    shown = snake_arena.demonstrations("search", "heuristic", games=games, observation="moves")
    clone(network, shown, epochs)
    cloned = network.to_model()
    self_play(network, rounds)
    improved = network.to_model()

    bots = {"clone": cloned, "self-play": improved}
    rivals = {name: name for name in ("heuristic", "territory", "search")}
    for row in snake_arena.tournament({**bots, **rivals}, games=pair_games, out=out):
        print(f"{row['rank']}. {row['name']}: {row['points']} points")
    improved.save(out / "self-play.safetensors")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the tournament and the model")
    parser.add_argument("--brief", action="store_true", help="only see that everything works")
    main(**vars(parser.parse_args()))
