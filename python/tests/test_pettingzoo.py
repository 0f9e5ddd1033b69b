import copy
from itertools import pairwise

import numpy as np
import pytest
from conftest import SMALL_DUEL, safe_actions
from pettingzoo.test import api_test, seed_test

from snake_arena.pettingzoo import env as duel

IS_WHITE_PLANE = 21


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("settings", [{}, {"observation": "moves", "rules": SMALL_DUEL}])
def test_pettingzoo_accepts_it(settings):
    api_test(duel(**settings), num_cycles=200)
    seed_test(lambda: duel(**settings), num_cycles=100)


def finish(env):
    """Returns who moved, each agent's total of `last()` rewards, and its last info."""
    rng, movers, totals, infos = np.random.default_rng(0), [], {"white": 0, "pink": 0}, {}
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, infos[agent] = env.last()
        assert seen["observation"][IS_WHITE_PLANE].all() == (agent == "white")
        totals[agent] += reward
        if terminated or truncated:
            env.step(None)
        else:
            movers.append(agent)
            env.step(safe_actions(seen["action_mask"], rng))
    return movers, totals, infos


def test_each_snake_is_paid_once_for_everything_double_moves_included():
    rewards = {"win": 1000, "loss": -1000, "food": 8, "opponent_food": 0, "step": 0.25}
    env, double_moves = duel(rules=SMALL_DUEL, rewards=rewards), 0
    for seed in range(40):
        env.reset(seed=seed)
        movers, totals, infos = finish(env)
        double_moves += sum(first == second for first, second in pairwise(movers))
        assert infos["white"]["score"] + infos["pink"]["score"] == 1
        for agent, info in infos.items():
            result = 2000 * (info["score"] - 0.5)
            assert totals[agent] == result + 8 * info["food"] + 0.25 * movers.count(agent)
    assert double_moves > 0


def test_a_copy_goes_on_as_the_original():
    env = duel(rules=SMALL_DUEL)
    env.reset(seed=0)
    env.step(0)
    assert finish(copy.deepcopy(env))[:2] == finish(env)[:2]
