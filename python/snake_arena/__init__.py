"""A two-snake contest and classic solo snake, for reinforcement learning.

Importing this package registers `snake_arena/Duel-v0` and `snake_arena/Solo-v0` with Gymnasium.
`snake_arena.pettingzoo` and `snake_arena.sb3` need the extras of the same names.
"""

import gymnasium

from snake_arena._native import VERSION, ForfeitWarning
from snake_arena.envs import DuelEnv, SoloEnv
from snake_arena.evaluation import Policy, evaluate
from snake_arena.model import Model
from snake_arena.vector import DuelVectorEnv, SoloVectorEnv

__version__ = VERSION
__all__ = [
    "DuelEnv",
    "DuelVectorEnv",
    "ForfeitWarning",
    "Model",
    "Policy",
    "SoloEnv",
    "SoloVectorEnv",
    "evaluate",
]

for _game in ("Duel", "Solo"):
    gymnasium.register(
        f"snake_arena/{_game}-v0",
        entry_point=f"snake_arena:{_game}Env",
        vector_entry_point=f"snake_arena:{_game}VectorEnv",
    )
