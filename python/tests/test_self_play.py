import pickle
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import SMALL_DUEL, safe_actions
from gymnasium.utils.env_checker import data_equivalence

from snake_arena import DuelSelfPlayVectorEnv, Model, SoloVectorEnv
from snake_arena.pettingzoo import env as duel
from snake_arena.sb3 import make_vec_env

ID = "snake_arena/DuelSelfPlay-v0"
BOARD = ">>P...#.\n....*...\n.S..W<<.\nturn=pink idle=12\n"
EXAMPLE = Path(__file__).parents[1] / "examples/self_play_ppo.py"


def test_it_plays_the_games_of_pettingzoo():
    envs, rng = gymnasium.make_vec(ID, 1, rules=SMALL_DUEL), np.random.default_rng(0)
    single, repeats = duel(rules=SMALL_DUEL), 0
    for seed in range(30):
        single.reset(seed=seed)
        (seen, info), ended = envs.reset(seed=[seed]), [False]
        while not ended[0]:
            mover = info["mover"][0]
            assert single.agent_selection == single.possible_agents[mover]
            assert np.array_equal(single.last()[0]["observation"], seen[0])
            actions = safe_actions(info["action_mask"], rng)
            single.step(actions[0])
            seen, rewards, ended, _, info = envs.step(actions)
            assert list(info["rewards"][0]) == list(single.rewards.values())
            assert rewards[0] == info["rewards"][0, mover]
            repeats += not ended[0] and info["mover"][0] == mover
    assert repeats > 0, "double speed should have come up"


def test_chosen_starts_are_cut_and_end_on_the_next_movers_view():
    starts = {"usual": 0, "random": 1, "ring": 1, "cut": 3}
    late, envs = (
        gymnasium.make_vec(ID, 16, observation="board", starts=starts, autoreset_mode=mode)
        for mode in ("NextStep", "SameStep")
    )
    late.reset(seed=0)
    envs.reset(seed=0)
    assert len({position.snakes for position in envs.positions}) == 16
    twin, goes_on = pickle.loads(pickle.dumps(envs)), np.ones(16, bool)
    for _ in range(3):
        actions = envs.action_masks().argmax(1)
        seen, *_, expected = late.step(actions)
        step = envs.step(actions)
        assert data_equivalence(step[:4], twin.step(actions)[:4])
        goes_on &= ~step[2]
    assert goes_on.sum() > 8
    assert step[3][goes_on].all()
    assert np.array_equal(np.stack(step[4]["final_obs"][goes_on]), seen[goes_on])
    assert np.array_equal(step[4]["final_info"]["mover"][goes_on], expected["mover"][goes_on])


def test_an_early_ending_pays_the_snake_that_closed_its_ring():
    envs = DuelSelfPlayVectorEnv(
        256, starts={"usual": 0, "ring": 1}, early_ending={"share": 1, "win_chance": 1}
    )
    (_, info), rng, decided = envs.reset(seed=0), np.random.default_rng(0), 0
    for _ in range(100):
        movers = info["mover"]
        _, rewards, terminated, _, info = envs.step(safe_actions(info["action_mask"], rng))
        for game in np.flatnonzero(terminated):
            if info["ending"][game] == "decided":
                decided += 1
                assert rewards[game] >= 1
                assert info["score"][game] == (info["mover"][game] == movers[game])
    assert decided > 0


def test_starts_come_from_a_folder_or_from_other_rules(tmp_path):
    (tmp_path / "one.txt").write_text(BOARD)
    rules = {"rows": 3, "columns": 8}
    envs = DuelSelfPlayVectorEnv(4, rules=rules, starts={"usual": 0, "folder": tmp_path})
    assert list(envs.reset()[1]["mover"]) == [1] * 4
    envs = DuelSelfPlayVectorEnv(32, observation="board", starts={"rules": [{"rows": 12}]})
    envs.reset(seed=0)
    assert {position.size for position in envs.positions} == {(12, 38), (28, 38)}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: DuelSelfPlayVectorEnv(starts={"rings": 1}), "did you mean `ring`"),
        (lambda: DuelSelfPlayVectorEnv(starts={"ring": -1}), "`starts.ring"),
        (lambda: DuelSelfPlayVectorEnv(starts={"ring": {"start": 1, "end": 0}}), "schedule"),
        (lambda: DuelSelfPlayVectorEnv(starts={"saved": 1}), "starts.folder"),
        (lambda: DuelSelfPlayVectorEnv(starts={"rules": [{"rows": 9}]}), "changes the shape"),
        (lambda: DuelSelfPlayVectorEnv(starts={"rules": [{}], "folder": "."}), "cannot go with"),
        (lambda: DuelSelfPlayVectorEnv(starts="random"), "not a dict"),
        (lambda: DuelSelfPlayVectorEnv(opponent="greedy"), "`opponent` is not a keyword"),
        (lambda: SoloVectorEnv(starts={"ring": 1}), "no rings"),
        (lambda: make_vec_env(ID), "one seat"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_the_example_learns(tmp_path, capsys):
    runpy.run_path(str(EXAMPLE))["main"](tmp_path / "model.safetensors", "moves", 100_000, 100)
    assert float(capsys.readouterr().out.split()[0]) > 0.3
    assert Model(tmp_path / "model.safetensors").is_policy
