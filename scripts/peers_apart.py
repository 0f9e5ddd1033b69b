"""The peers whose dependencies clash with ours. peers.py runs each by its own Python:

python peers_apart.py envpool|hisss|pufferlib SECONDS
"""

import ast
import configparser
import os
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from peers import best_rate, median_rate, random_steps


def envpool_steps(seconds: float) -> float:
    """256 games of its 12x12 Snake with random actions, on the number of threads that suits it."""
    import envpool

    def rate_on(threads: int) -> float:
        env = envpool.make_gymnasium("Snake-v1", num_envs=256, num_threads=threads)
        env.reset()
        return random_steps(lambda actions: env.step(actions.astype(np.int32)), seconds)

    return max(rate_on(threads) for threads in {1, len(os.sched_getaffinity(0))})


def hisss_steps(seconds: float) -> float:
    """Observations of the whole board, without its features that plan. A turn has up to four."""
    import random

    import hisss

    config = hisss.standard_config()
    for costly in ("area_control", "food_distance", "tail_distance", "distance_map"):
        setattr(config.ec, f"include_{costly}", False)
    config.ec.centered = False
    game = hisss.BattleSnakeGame(config)

    def work() -> int:
        game.step(tuple(random.choice(game.available_actions(p)) for p in game.players_at_turn()))
        if game.is_terminal():
            game.reset()
        return len(game.get_obs()[0])

    return median_rate(work, seconds)


def pufferlib_steps(seconds: float) -> float:
    """Its PPO with the work of MaskablePPO's row, and with Adam, which is faster than its Muon."""
    # Its tuner, which is not used here, needs Pyro, and that fails with a recent PyTorch.
    sys.modules["pufferlib.sweep"] = ModuleType("sweep")
    import pufferlib
    import pufferlib.pufferl
    from gymnasium.spaces import Box, Discrete
    from torch import nn

    games, rollout, inputs, actions = 256, 32, 968, 8

    class FreeEnv(pufferlib.PufferEnv):  # type: ignore[misc]
        single_observation_space = Box(0, 1, (inputs,))
        single_action_space = Discrete(actions)
        num_agents = games

        def reset(self, seed: int) -> tuple[Any, ...]:
            self.observations[:] = np.random.default_rng(seed).random((games, inputs))
            return self.observations, []

        def step(self, _: Any) -> tuple[Any, ...]:
            return self.observations, self.rewards, self.terminals, self.truncations, []

    class Policy(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            layers = (nn.Linear(*widths) for widths in [(inputs, 128), (128, 64), (64, 64)])
            self.body = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))
            self.actor, self.critic = nn.Linear(64, actions), nn.Linear(64, 1)

        def forward(self, observations: Any, _: Any) -> tuple[Any, Any]:
            hidden = self.body(observations)
            return self.actor(hidden), self.critic(hidden)

        forward_eval = forward

    def value(text: str) -> Any:
        return ast.literal_eval(text) if text[0].isdigit() or text in ("True", "False") else text

    defaults = configparser.ConfigParser()
    defaults.read(Path(pufferlib.__file__).with_name("config") / "default.ini")
    config = {key: value(text) for key, text in defaults["train"].items()}
    config |= {"device": "cpu", "optimizer": "adam", "learning_rate": 1e-3, "use_rnn": False}
    config |= {"bptt_horizon": rollout, "minibatch_size": 1024, "total_timesteps": 10**12}
    config |= {"env": "free", "checkpoint_interval": 10**9, "data_dir": tempfile.gettempdir()}
    pufferlib.pufferl.PuffeRL.print_dashboard = lambda *_, **__: None
    trainer = pufferlib.pufferl.PuffeRL(config, FreeEnv(), Policy())

    def work() -> int:
        trainer.evaluate()
        trainer.train()
        return games * rollout

    try:
        return best_rate(work, seconds)
    finally:
        trainer.utilization.stop()


if __name__ == "__main__":
    peers = {"envpool": envpool_steps, "hisss": hisss_steps, "pufferlib": pufferlib_steps}
    print(peers[sys.argv[1]](float(sys.argv[2])))
