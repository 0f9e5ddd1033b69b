"""Measures the peers and `snake-arena bench`, and prints Markdown tables. Run it by peers.sh."""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

Rates = dict[str, float]
Result = TypeVar("Result")

TIMINGS = 5
SECONDS_A_TIMING = 0.6

# A row of ours, the peer that it is held against, and the ratio that it should reach.
TARGETS = [
    ("solo_grid_steps", "Jumanji", 20),
    ("duel_window_steps", "Jumanji", 25),
    ("duel_moves", "Jumanji", 100),
    ("heuristic_moves", "Jumanji", 7),
    ("dqn_steps", "Stable-Baselines3", 4),
    ("python_steps", "solo_grid_steps", 0.5),
    ("python_moves", "solo_grid_steps", 0.5),
]

# What is scaled, its row before and after, and the ratio that it should reach.
SCALING = [
    ("windows, 256 games: all threads", "duel_window_steps", "duel_window_steps_all", 1.8),
    (
        "windows, 2,560 games: all threads",
        "duel_window_steps_2560",
        "duel_window_steps_2560_all",
        1.8,
    ),
    ("moves tables, 256 games: all threads", "duel_table_steps", "duel_table_steps_all", 1.8),
    ("evaluation: all threads", "eval_games", "eval_games_all", 1.8),
    ("plain DQN: all threads", "dqn_steps_one", "dqn_steps", 1.5),
    ("the duel preset: all threads", "preset_steps", "preset_steps_all", 1.5),
    ("solo grids: 2,560 games", "solo_grid_steps", "solo_grid_steps_2560", 1),
    ("windows: 2,560 games", "duel_window_steps", "duel_window_steps_2560", 1),
    ("moves tables: 2,560 games", "duel_table_steps", "duel_table_steps_2560", 1),
]


def median_rate(work: Callable[[], int]) -> float:
    """Times `work`, which returns the steps that it made, in the way that `bench` does."""

    def rate() -> float:
        began, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < SECONDS_A_TIMING:
            steps += work()
        return steps / elapsed

    rate()
    return statistics.median(rate() for _ in range(TIMINGS))


def jumanji_steps() -> float:
    """256 games of 10x10 with random actions and resets, all in one compiled loop on one core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    from jumanji.environments import Snake
    from jumanji.wrappers import AutoResetWrapper

    games, steps = 256, 100
    env = AutoResetWrapper(Snake(10, 10))

    def step(carried: Any, actions: Any) -> tuple[Any, None]:
        # The observation is carried along, or the compiler would never write it.
        states, timestep = jax.vmap(env.step)(carried[0], actions)
        return (states, timestep.observation.grid), None

    def play(carried: Any, key: Any) -> tuple[Any, Any]:
        key, draw = jax.random.split(key)
        actions = jax.random.randint(draw, (steps, games), 0, 4)
        return jax.lax.scan(step, carried, actions)[0], key

    key = jax.random.PRNGKey(0)
    states, timestep = jax.jit(jax.vmap(env.reset))(jax.random.split(key, games))
    carried, compiled = (states, timestep.observation.grid), jax.jit(play)

    def work() -> int:
        nonlocal carried, key
        carried, key = jax.block_until_ready(compiled(carried, key))
        return games * steps

    work()
    return median_rate(work)


def free_env(games: int, inputs: int, actions: int) -> Any:
    """A vector environment that costs nothing: it hands out the same arrays at every step."""
    import numpy as np
    from gymnasium.spaces import Box, Discrete
    from stable_baselines3.common.vec_env import VecEnv

    observations = np.random.default_rng(0).random((games, inputs), dtype=np.float32)
    infos: list[dict[str, Any]] = [{} for _ in range(games)]
    result = (observations, np.zeros(games, np.float32), np.zeros(games, bool), infos)
    methods: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(VecEnv.__abstractmethods__, lambda *_: [None] * games),
        "reset": lambda _: observations,
        "step_wait": lambda _: result,
    }
    return type("FreeEnv", (VecEnv,), methods)(games, Box(0, 1, (inputs,)), Discrete(actions))


def baselines_steps() -> float:
    """DQN of 186-128-64-8 on 128 games, a batch of 256 every 256 steps, at its best threads."""
    import torch
    from stable_baselines3 import DQN
    from stable_baselines3.common.logger import Logger

    steps, replay = 8192, 100_000
    model = DQN(
        "MlpPolicy",
        free_env(games=128, inputs=186, actions=8),
        policy_kwargs={"net_arch": [128, 64]},
        buffer_size=replay,
        learning_starts=replay,
        batch_size=256,
        train_freq=2,
        target_update_interval=200 * 256,
        exploration_initial_eps=0.05,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    model.learn(replay)

    def work() -> int:
        model.learn(steps, reset_num_timesteps=False, log_interval=sys.maxsize)
        return steps

    def rate_on(threads: int) -> float:
        torch.set_num_threads(threads)
        return median_rate(work)

    cores = len(os.sched_getaffinity(0))
    return max(rate_on(threads) for threads in {1, min(2, cores), min(4, cores), cores})


def python_rates() -> Rates:
    """The work of `solo_grid_steps` through `gymnasium.make_vec`, with its defaults."""
    import gymnasium
    import numpy as np

    games, steps = 256, 100
    env, rng = (
        gymnasium.make_vec("snake_arena:snake_arena/Solo-v0", games),
        np.random.default_rng(0),
    )
    env.reset(seed=0)

    def work() -> int:
        for actions in rng.integers(0, 4, (steps, games)):
            env.step(actions)
        return games * steps

    rate = median_rate(work)
    # The step after an ending starts a game and makes no move.
    endings = [np.logical_or(*env.step(rng.integers(0, 4, games))[2:4]) for _ in range(steps)]
    return {"python_steps": rate, "python_moves": rate * (1 - float(np.mean(endings)))}


def in_own_process(measure: Callable[[], Result]) -> Result:
    """Keeps one peer's threads and pinning away from the next."""
    print(f"measuring {measure.__name__}", file=sys.stderr)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure).result()


def bench(program: Path) -> Rates:
    """The rows of `snake-arena bench`."""
    print("measuring snake-arena", file=sys.stderr)
    rates: Rates = json.loads(subprocess.check_output([program, "bench", "--json"]))
    return rates


def brief(rate: float) -> str:
    return f"{rate / 1e6:.3g} M" if rate >= 1e6 else f"{rate / 1e3:.3g} k"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print()
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print(f"| {' | '.join(cells)} |")


def report(rates: Rates) -> None:
    def compare(before: str, after: str, target: float) -> list[str]:
        ratio = rates[after] / rates[before]
        return [brief(rates[before]), brief(rates[after]), f"{ratio:.2f}×", f"{target}×"]

    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    peers = ("jumanji", "jax", "stable-baselines3", "torch")
    versions = ", ".join(f"{name} {version(name)}" for name in peers)
    print(f"{cpu.partition(': ')[2]}, {rates['threads']} threads; {versions}.")
    print(f"One core multiplies matrices at {rates['matmul_flops'] / 1e9:.0f} GFLOP/s.")
    print_table(
        ["row", "peer", "its rate", "ours", "ratio", "target"],
        ([f"`{row}`", peer, *compare(peer, row, target)] for row, peer, target in TARGETS),
    )
    print_table(
        ["scaling", "from", "to", "ratio", "target"],
        ([name, *compare(before, after, target)] for name, before, after, target in SCALING),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the snake-arena program")
    rates = bench(parser.parse_args().program)
    rates |= in_own_process(python_rates)
    rates["Jumanji"] = in_own_process(jumanji_steps)
    rates["Stable-Baselines3"] = in_own_process(baselines_steps)
    report(rates)


if __name__ == "__main__":
    main()
