"""Measures the peers and `snake-arena bench`, and prints Markdown tables. Run it by peers.sh."""

import argparse
import csv
import itertools
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Rates = dict[str, float]
Result = TypeVar("Result")

TIMINGS = 5
#: The row that is a time to a result. All others are ratios of two rates.
HALF_FILLED = "solo_half_filled"
HALF_FILLED_TARGET = 20


class Ratio(NamedTuple):
    """A rate of ours, the rate that it is held against, and the ratio that it should reach."""

    ours: str
    beside: str
    target: float


# Each rate is a row of `bench`, or a key of `MEASURED_HERE`.
RATIOS = {
    "ppo": Ratio("ppo_steps", "MaskablePPO", 2),
    "pufferlib": Ratio("ppo_steps", "PufferLib", 2),
    "envpool": Ratio("python_12x12_steps", "EnvPool", 2),
    "hisss": Ratio("python_battlesnake_steps", "hisss", 10),
    "dqn": Ratio("dqn_steps", "Stable-Baselines3", 8),
    "solo_conv_one": Ratio("solo_conv_steps_one", "Stable-Baselines3 on solo's grid, one core", 2),
    "solo_conv": Ratio("solo_conv_steps", "Stable-Baselines3 on solo's grid", 2),
    "duel_conv_one": Ratio("duel_conv_steps_one", "Stable-Baselines3 on the duel's, one core", 2),
    "duel_conv": Ratio("duel_conv_steps", "Stable-Baselines3 on the duel's", 2),
    "duel_board": Ratio("duel_board_steps", "Jumanji", 3),
    "solo_board": Ratio("solo_board_steps", "Jumanji", 10),
    "solo_grid": Ratio("solo_grid_steps", "Jumanji", 20),
    "duel_window": Ratio("duel_window_steps", "Jumanji", 25),
    "duel_moves": Ratio("duel_moves", "Jumanji", 100),
    "heuristic_moves": Ratio("heuristic_moves", "Jumanji", 7),
    "python_steps": Ratio("python_steps", "solo_grid_steps", 0.5),
    "python_moves": Ratio("python_moves", "solo_grid_steps", 0.5),
    "sb3_adapter": Ratio("adapter_steps", "solo_grid_steps", 0.4),
    "ppo_threads": Ratio("ppo_steps", "ppo_steps_one", 1.8),
    "dqn_threads": Ratio("dqn_steps", "dqn_steps_one", 1.5),
    "preset_threads": Ratio("preset_steps_all", "preset_steps", 1.5),
    "selfplay_threads": Ratio("selfplay_steps_all", "selfplay_steps", 1.9),
    "duel_dqn_threads": Ratio("duel_dqn_steps_all", "duel_dqn_steps", 1.9),
    "window_threads": Ratio("duel_window_steps_all", "duel_window_steps", 1.8),
    "window_2560_threads": Ratio("duel_window_steps_2560_all", "duel_window_steps_2560", 1.8),
    "table_threads": Ratio("duel_table_steps_all", "duel_table_steps", 1.8),
    "eval_threads": Ratio("eval_games_all", "eval_games", 1.8),
    # A step may cost 1.3 times as much.
    "board_2560": Ratio("duel_board_steps_2560", "duel_board_steps", 0.77),
    "grid_2560": Ratio("solo_grid_steps_2560", "solo_grid_steps", 1),
    "window_2560": Ratio("duel_window_steps_2560", "duel_window_steps", 1),
    "table_2560": Ratio("duel_table_steps_2560", "duel_table_steps", 1),
}


def median_rate(work: Callable[[], int], seconds: float) -> float:
    """Times `work`, which returns the steps that it made, in the way that `bench` does."""

    def rate() -> float:
        began = time.perf_counter()
        steps = work()
        while (elapsed := time.perf_counter() - began) < seconds / (TIMINGS + 1):
            steps += work()
        return steps / elapsed

    rate()
    return statistics.median(rate() for _ in range(TIMINGS))


def best_rate(work: Callable[[], int], seconds: float) -> float:
    """The rate of PyTorch's `work` on the number of threads that suits it best."""
    import torch

    def rate_on(threads: int) -> float:
        torch.set_num_threads(threads)
        return median_rate(work, seconds)

    cores = len(os.sched_getaffinity(0))
    return max(rate_on(threads) for threads in {1, min(2, cores), min(4, cores), cores})


def jumanji_steps(seconds: float) -> float:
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
    return median_rate(work, seconds)


def free_env(games: int, shape: tuple[int, ...], actions: int) -> Any:
    """A vector environment that costs nothing: it hands out the same arrays at every step."""
    import numpy as np
    from gymnasium.spaces import Box, Discrete
    from stable_baselines3.common.vec_env import VecEnv

    observations = np.random.default_rng(0).random((games, *shape), dtype=np.float32)
    infos: list[dict[str, Any]] = [{} for _ in range(games)]
    result = (observations, np.zeros(games, np.float32), np.zeros(games, bool), infos)
    masks = list(np.ones((games, actions), bool))
    methods: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(VecEnv.__abstractmethods__, lambda *_: [None] * games),
        "env_method": lambda *_: masks,
        "reset": lambda _: observations,
        "step_wait": lambda _: result,
    }
    return type("FreeEnv", (VecEnv,), methods)(games, Box(0, 1, shape), Discrete(actions))


def dqn_rate(
    env: Any, network: dict[str, Any], batch: int, replay: int, steps: int, seconds: float
) -> float:
    """Stable-Baselines3's DQN with a batch every `batch` steps, timed `steps` at a time."""
    from stable_baselines3 import DQN
    from stable_baselines3.common.logger import Logger

    model = DQN(
        "MlpPolicy",
        env,
        policy_kwargs=network,
        buffer_size=replay,
        learning_starts=replay,
        batch_size=batch,
        train_freq=batch // env.num_envs,
        target_update_interval=200 * batch,
        exploration_initial_eps=0.05,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    model.learn(replay)

    def work() -> int:
        model.learn(steps, reset_num_timesteps=False, log_interval=sys.maxsize)
        return steps

    return best_rate(work, seconds)


def baselines_steps(seconds: float) -> float:
    """DQN of 186-128-64-8 on 128 games, a batch of 256 every 256 steps, at its best threads."""
    env, network = free_env(games=128, shape=(186,), actions=8), {"net_arch": [128, 64]}
    return dqn_rate(env, network, batch=256, replay=100_000, steps=8192, seconds=seconds)


def convolutional_steps(
    shape: tuple[int, ...], channels: list[int], actions: int, has_one_core: bool, seconds: float
) -> float:
    """DQN of 3x3 convolutions and a layer of 128 on 128 games, a batch of 128 every 128 steps."""
    if has_one_core:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    from torch import nn

    class Convolutions(BaseFeaturesExtractor):
        def __init__(self, space: Any) -> None:
            super().__init__(space, channels[-1] * shape[1] * shape[2])
            self.layers = nn.Sequential()
            for inputs, outputs in itertools.pairwise([shape[0], *channels]):
                self.layers.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU()])

        def forward(self, observations: Any) -> Any:
            return self.layers(observations).flatten(1)

    env = free_env(games=128, shape=shape, actions=actions)
    network = {"net_arch": [128], "features_extractor_class": Convolutions}
    return dqn_rate(env, network, batch=128, replay=4096, steps=512, seconds=seconds)


def maskable_ppo(env: Any, rollout: int, layout: Any = None, **settings: Any) -> Any:
    """MaskablePPO with the widths and the update ratio of our PPO on `board-v1`."""
    from sb3_contrib import MaskablePPO
    from shared_mlp import shared_mlp
    from stable_baselines3.common.logger import Logger

    network = shared_mlp([128, 64, 64], layout)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=rollout,
        batch_size=1024,
        n_epochs=1,
        policy_kwargs=network,
        device="cpu",
        **settings,
    )
    model.set_logger(Logger(None, []))
    return model


def maskable_ppo_steps(seconds: float) -> float:
    """It learns from 968 inputs of 256 games that cost nothing, at its best threads."""
    games, rollout = 256, 32
    model = maskable_ppo(free_env(games, shape=(968,), actions=8), rollout)

    def work() -> int:
        model.learn(games * rollout, reset_num_timesteps=False, log_interval=sys.maxsize)
        return games * rollout

    return best_rate(work, seconds)


def random_steps(step: Callable[[Any], object], seconds: float) -> float:
    """The work of `solo_grid_steps`: 256 games with random actions."""
    import numpy as np

    games, steps, rng = 256, 100, np.random.default_rng(0)

    def work() -> int:
        for actions in rng.integers(0, 4, (steps, games)):
            step(actions)
        return games * steps

    return median_rate(work, seconds)


def solo_vector_env(**settings: Any) -> Any:
    import gymnasium

    env = gymnasium.make_vec("snake_arena:snake_arena/Solo-v0", 256, **settings)
    env.reset(seed=0)
    return env


def python_steps(seconds: float) -> float:
    """Through `gymnasium.make_vec`, with its defaults."""
    return random_steps(solo_vector_env().step, seconds)


def python_12x12_steps(seconds: float) -> float:
    """The same on EnvPool's size of board."""
    return random_steps(solo_vector_env(rules={"rows": 12, "columns": 12}).step, seconds)


def python_moves(seconds: float) -> float:
    """The same without the step after each ending, which starts a game and makes no move."""
    import numpy as np

    env = solo_vector_env()
    rate = random_steps(env.step, seconds)
    endings = [np.logical_or(*env.step(env.action_space.sample())[2:4]) for _ in range(100)]
    return rate * (1 - float(np.mean(endings)))


def adapter_steps(seconds: float) -> float:
    """Through the Stable-Baselines3 adapter."""
    from snake_arena.sb3 import make_vec_env

    env = make_vec_env("snake_arena/Solo-v0", 256, seed=0)
    env.reset()
    return random_steps(env.step, seconds)


def apart(peer: str, python: str, seconds: float, **variables: str) -> float:
    command = [python, str(Path(__file__).with_name("peers_apart.py")), peer, str(seconds)]
    # PufferLib leaves a link in the folder that it runs in.
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(command, env=os.environ | variables, cwd=folder)
    return float(output.split()[-1])


def envpool_steps(seconds: float) -> float:
    return apart("envpool", f"{sys.prefix}/envpool/bin/python", seconds, PYTHONPATH="")


def hisss_steps(seconds: float) -> float:
    return apart("hisss", f"{sys.prefix}/envpool/bin/python", seconds, PYTHONPATH="")


def python_battlesnake_steps(seconds: float) -> float:
    """256 games of four snakes that make random safe moves, with `grid-v1` for one of them."""
    import gymnasium
    import numpy as np

    import snake_arena  # noqa: F401

    games, rng = 256, np.random.default_rng(0)
    keywords: dict[str, Any] = {"rules": {"snakes": 4}, "autoreset_mode": "SameStep"}
    envs = gymnasium.make_vec("snake_arena/Battlesnake-v0", games, opponent="random", **keywords)
    masks = envs.reset(seed=0)[1]["action_mask"]

    def work() -> int:
        nonlocal masks
        masks = envs.step((masks * rng.random(masks.shape)).argmax(axis=1))[-1]["action_mask"]
        return games

    return median_rate(work, seconds)


def pufferlib_steps(seconds: float) -> float:
    return apart("pufferlib", sys.executable, seconds, PYTHONPATH=f"{sys.prefix}/pufferlib")


SOLO_GRID = partial(convolutional_steps, (5, 10, 10), [16], 4)
DUEL_GRID = partial(convolutional_steps, (22, 28, 38), [16, 16], 8)

MEASURED_HERE: dict[str, Callable[[float], float]] = {
    "Stable-Baselines3 on solo's grid, one core": partial(SOLO_GRID, True),
    "Stable-Baselines3 on solo's grid": partial(SOLO_GRID, False),
    "Stable-Baselines3 on the duel's, one core": partial(DUEL_GRID, True),
    "Stable-Baselines3 on the duel's": partial(DUEL_GRID, False),
    "EnvPool": envpool_steps,
    "hisss": hisss_steps,
    "python_battlesnake_steps": python_battlesnake_steps,
    "PufferLib": pufferlib_steps,
    "python_12x12_steps": python_12x12_steps,
    "Jumanji": jumanji_steps,
    "Stable-Baselines3": baselines_steps,
    "MaskablePPO": maskable_ppo_steps,
    "python_steps": python_steps,
    "python_moves": python_moves,
    "adapter_steps": adapter_steps,
}


class Progress(NamedTuple):
    """The evaluation at which a learner filled half its boards, or else its last one."""

    seconds: float
    steps: int
    filled: float
    food: float

    def __str__(self) -> str:
        time = f"{self.seconds:.0f} s" if self.filled >= 0.5 else f"not in {self.seconds:.0f} s"
        return f"{time} ({brief(self.steps)} steps, {self.filled:.0%} filled, {self.food:.0f} food)"


def our_half_filled(program: Path, cap: float) -> Progress:
    """From the `eval.csv` of `train solo-board`. Its time includes the evaluations."""
    print("measuring train solo-board", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:

        def evaluations() -> list[Progress]:
            log = Path(folder, "eval.csv")
            # The last line may still be being written.
            lines = log.read_text().split("\n")[:-1] if log.exists() else []
            return [
                Progress(
                    float(row["seconds"]),
                    int(row["step"]),
                    float(row["score"]),
                    float(row["mean_food"]),
                )
                for row in csv.DictReader(lines)
            ]

        options = f"--time {cap}s --set eval.every=500k --set eval.games=100".split()
        command = [str(program), "train", "solo-board", "--out", folder, *options]
        with subprocess.Popen(command, stdout=sys.stderr) as run:
            while run.poll() is None and not any(row.filled >= 0.5 for row in evaluations()):
                time.sleep(0.5)
            if run.returncode:
                raise subprocess.CalledProcessError(run.returncode, command)
            run.terminate()
        if not (rows := evaluations()):
            sys.exit("solo-board was not evaluated in that time; raise --our-cap")
        return next((row for row in rows if row.filled >= 0.5), rows[-1])


def their_half_filled(cap: float) -> Progress:
    """MaskablePPO on the dense form of the same view, with the rewards and discount of
    `solo-board` but no rewinds, which it lacks. Its time leaves the evaluations out."""
    import torch

    from snake_arena import BoardLayout, evaluate
    from snake_arena.sb3 import make_vec_env

    games, rollout, seconds_between_evaluations = 128, 64, 15
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    rewards = {"food": 0.05}
    env = make_vec_env("snake_arena/Solo-v0", games, seed=0, observation="board", rewards=rewards)
    settings = {"learning_rate": 1e-3, "gamma": 0.999, "gae_lambda": 0.95, "ent_coef": 0.02}
    model = maskable_ppo(env, rollout, BoardLayout.of("solo"), max_grad_norm=1, seed=0, **settings)

    def policy(observations: Any, masks: Any) -> Any:
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    progress = Progress(0, 0, 0, 0)
    while progress.seconds < cap and progress.filled < 0.5:
        began, stretch = (
            time.perf_counter(),
            min(seconds_between_evaluations, cap - progress.seconds),
        )
        while (elapsed := time.perf_counter() - began) < stretch:
            model.learn(games * rollout, reset_num_timesteps=False, log_interval=sys.maxsize)
        result = evaluate(policy, game="solo", games=100, observation="board")
        progress = Progress(
            progress.seconds + elapsed, model.num_timesteps, result["score"], result["mean_food"]
        )
    return progress


def in_own_process(measure: Callable[[float], Result], seconds: float) -> Result:
    """Keeps one peer's threads and pinning away from the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, seconds).result()


def measure_rates(program: Path, names: set[str], seconds: float) -> Rates:
    print("measuring snake-arena", file=sys.stderr)
    rows = sorted(names - MEASURED_HERE.keys())
    command = [str(program), "bench", "--json", "--time", f"{seconds}s", "matmul_flops", *rows]
    rates: Rates = json.loads(subprocess.check_output(command))
    for name in sorted(names & MEASURED_HERE.keys()):
        print(f"measuring {name}", file=sys.stderr)
        rates[name] = in_own_process(MEASURED_HERE[name], seconds)
    return rates


def brief(rate: float) -> str:
    return f"{rate / 1e6:.3g} M" if rate >= 1e6 else f"{rate / 1e3:.3g} k"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print()
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print(f"| {' | '.join(cells)} |", flush=True)


def report_rates(ratios: list[Ratio], rates: Rates) -> None:
    def cells(ours: str, beside: str, target: float) -> list[str]:
        ratio = f"{rates[ours] / rates[beside]:.2f}×"
        return [f"`{ours}`", brief(rates[ours]), beside, brief(rates[beside]), ratio, f"{target}×"]

    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    peers = ("jumanji", "jax", "stable-baselines3", "sb3-contrib", "torch")
    versions = ", ".join(f"{name} {version(name)}" for name in peers)
    print(f"{cpu.partition(': ')[2]}, {rates['threads']} threads; {versions}.")
    print(f"One core multiplies matrices at {rates['matmul_flops'] / 1e9:.0f} GFLOP/s.")
    if ratios:
        header = ["row", "ours", "beside", "its rate", "ratio", "target"]
        print_table(header, (cells(*ratio) for ratio in ratios))


def report_half_filled(ours: Progress, theirs: Progress) -> None:
    bound = "" if theirs.filled >= 0.5 else "more than "
    ratio = f"{bound}{theirs.seconds / ours.seconds:.1f}×" if ours.filled >= 0.5 else "unknown"
    print_table(
        ["time until", "ours", "MaskablePPO", "sooner", "target"],
        [["solo fills half its boards", str(ours), str(theirs), ratio, f"{HALF_FILLED_TARGET}×"]],
    )


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("use a number of seconds above 0")
    return float(text)


def main() -> None:
    names = [HALF_FILLED, *RATIOS]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the snake-arena program")
    parser.add_argument(
        "--rows", nargs="+", choices=names, default=names, metavar="ROW", help="what to compare"
    )
    parser.add_argument("--seconds", type=seconds, default=3, help="the time for each rate")
    parser.add_argument(
        "--our-cap", type=seconds, default=300, help="the most seconds of `train solo-board`"
    )
    parser.add_argument(
        "--peer-cap", type=seconds, default=1200, help="the most seconds of its rival, MaskablePPO"
    )
    options = parser.parse_args()

    ratios = [ratio for name, ratio in RATIOS.items() if name in options.rows]
    needed = {name for ratio in ratios for name in (ratio.ours, ratio.beside)}
    report_rates(ratios, measure_rates(options.program, needed, options.seconds))
    if HALF_FILLED in options.rows:
        ours = our_half_filled(options.program, options.our_cap)
        print("measuring MaskablePPO on solo", file=sys.stderr)
        report_half_filled(ours, in_own_process(their_half_filled, options.peer_cap))


if __name__ == "__main__":
    main()
