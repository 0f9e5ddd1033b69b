"""Battlesnake, a two-snake contest and classic solo snake, for reinforcement learning.

Importing this package registers `snake_arena/Battlesnake-v0`, `snake_arena/Duel-v0`,
`snake_arena/DuelSelfPlay-v0` and `snake_arena/Solo-v0` with Gymnasium. `snake_arena.pettingzoo`,
`snake_arena.pytorch` and `snake_arena.sb3` need the extras `pettingzoo`, `torch` and `sb3`.
"""

import gymnasium

from snake_arena._common import Policy, PositionPolicy
from snake_arena._native import VERSION, ForfeitWarning
from snake_arena.agent import Agent
from snake_arena.board import BoardLayout
from snake_arena.demos import Demonstrations, demonstrations, read_demonstrations
from snake_arena.envs import BattlesnakeEnv, DuelEnv, SoloEnv
from snake_arena.evaluation import compare, evaluate, ladder, tournament
from snake_arena.model import Model, Prediction
from snake_arena.position import Outcome, Position, Snake
from snake_arena.protocol import serve
from snake_arena.record import Record
from snake_arena.request import Request
from snake_arena.training import Run, exploit, train
from snake_arena.vector import (
    BattlesnakeVectorEnv,
    DuelSelfPlayVectorEnv,
    DuelVectorEnv,
    SoloVectorEnv,
)

__version__ = VERSION
__all__ = [
    "Agent",
    "BattlesnakeEnv",
    "BattlesnakeVectorEnv",
    "BoardLayout",
    "Demonstrations",
    "DuelEnv",
    "DuelSelfPlayVectorEnv",
    "DuelVectorEnv",
    "ForfeitWarning",
    "Model",
    "Outcome",
    "Policy",
    "Position",
    "PositionPolicy",
    "Prediction",
    "Record",
    "Request",
    "Run",
    "Snake",
    "SoloEnv",
    "SoloVectorEnv",
    "compare",
    "demonstrations",
    "evaluate",
    "exploit",
    "ladder",
    "read_demonstrations",
    "serve",
    "tournament",
    "train",
]

for _game in ("Battlesnake", "Duel", "Solo"):
    gymnasium.register(
        f"snake_arena/{_game}-v0",
        entry_point=f"snake_arena:{_game}Env",
        vector_entry_point=f"snake_arena:{_game}VectorEnv",
    )
gymnasium.register(
    "snake_arena/DuelSelfPlay-v0", vector_entry_point="snake_arena:DuelSelfPlayVectorEnv"
)
