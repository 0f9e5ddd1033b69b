import signal
import subprocess
import sys

import numpy as np
import pytest

# A background job ignores Ctrl-C, and so would its children, unless it has a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Short games with obstacles and props from the first food on.
SMALL_DUEL = {
    "rows": 8,
    "columns": 10,
    "food_per_level": 1,
    "target": 6,
    "obstacles": 2,
    "speed_props": 6,
    "idle_limit": 60,
}
SMALL_SOLO = {"rows": 5, "columns": 5, "start_length": 3, "starvation_limit": 12}
PROGRAM = [sys.executable, "-m", "snake_arena"]

both_games = pytest.mark.parametrize(
    ("env_id", "rules"),
    [("snake_arena/Duel-v0", SMALL_DUEL), ("snake_arena/Solo-v0", SMALL_SOLO)],
    ids=["duel", "solo"],
)


def run(*arguments):
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def safe_actions(masks, rng):
    return (rng.random(np.shape(masks)) + masks).argmax(-1)
