import copy
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import SMALL_DUEL, both_games, safe_actions
from gymnasium.utils.env_checker import check_env, data_equivalence

import snake_arena
from snake_arena.pettingzoo import env as duel

DUEL, SOLO = "snake_arena/Duel-v0", "snake_arena/Solo-v0"
UP = 3


def play(env, steps):
    rng, trace = np.random.default_rng(0), []
    for _ in range(steps):
        trace.append(env.step(safe_actions(env.unwrapped.action_masks(), rng)))
        if trace[-1][2] or trace[-1][3]:
            trace.append(env.reset())
    return tuple(trace)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["planes", "grid", "window", "moves", "board", "board-v2"])
@pytest.mark.parametrize("env_id", [DUEL, SOLO])
def test_gymnasium_accepts_it(env_id, observation):
    env = gymnasium.make(env_id, observation=observation)
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert all(step[0] in env.observation_space for step in play(env, 100))


def test_the_duel_defaults_to_the_whole_grid_and_the_heuristic():
    envs = gymnasium.make(DUEL), gymnasium.make(DUEL, opponent="heuristic", observation="grid")
    assert [env.reset(seed=1)[0].shape for env in envs] == [(22, 28, 38)] * 2
    assert data_equivalence(play(envs[0], 30), play(envs[1], 30), exact=True)


def test_a_fatal_move_is_masked_and_ends_the_game():
    env = gymnasium.make(SOLO, rewards={"loss": -7})
    _, info = env.reset(seed=0)
    assert not info["action_mask"][UP]
    assert env.unwrapped.action_masks().tolist() == info["action_mask"].astype(bool).tolist()
    assert env.action_space.sample(info["action_mask"]) != UP
    _, reward, terminated, truncated, info = env.step(UP)
    assert (reward, terminated, truncated) == (-7, True, False)
    assert (info["ending"], info["score"]) == ("death", 0)
    assert env.step(0)[1:3] == (0, True)
    assert "ending" not in env.reset()[1]


def test_starving_is_a_truncation():
    env = gymnasium.make(SOLO, rules={"starvation_limit": np.int64(2)})
    env.reset(seed=0)
    last = next(step for step in play(env, 20) if step[2] or step[3])
    assert (*last[1:4], last[4]["ending"]) == (0, False, True, "starved")


@pytest.mark.parametrize(("seat", "seats"), [(None, {0, 1}), ("white", {0}), (1, {1})])
def test_the_seat_is_fixed_or_drawn(seat, seats):
    env = gymnasium.make(DUEL, seat=seat, rules=SMALL_DUEL)
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(20)} == seats


def test_unseeded_environments_play_different_games():
    assert not np.array_equal(*(gymnasium.make(DUEL).reset()[0] for _ in range(2)))


@pytest.mark.parametrize("seed", [None, np.array(5)])
def test_np_random_seed_plays_the_game_again(seed):
    env, twin = gymnasium.make(DUEL), gymnasium.make(DUEL)
    assert np.array_equal(env.reset(seed=seed)[0], twin.reset(seed=env.np_random_seed)[0])


@pytest.mark.parametrize("make", [snake_arena.SoloEnv, snake_arena.SoloVectorEnv, duel])
def test_options_are_not_ignored_in_silence(make):
    with pytest.warns(UserWarning, match="ignores `opponent`"):
        make().reset(options={"opponent": "greedy"})


@both_games
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original(env_id, rules, clone):
    rules = dict(rules)
    env = gymnasium.make(env_id, rules=rules)
    rules["rows"] += 1
    env.reset(seed=3)
    play(env, 7)
    twin = clone(env)
    assert data_equivalence(play(twin, 200), play(env, 200), exact=True)


def test_a_pickle_of_another_version_is_refused():
    version = snake_arena.__version__.encode()
    stored = pickle.dumps(snake_arena.SoloEnv()).replace(version, b"9" * len(version))
    with pytest.raises(ValueError, match="pickled these games"):
        pickle.loads(stored)


def test_an_outside_bot_plays_but_is_not_copied():
    bot = Path(__file__).parents[2] / "examples/bots/bot.py"
    env = gymnasium.make(DUEL, opponent=f"cmd:'{sys.executable}' '{bot}'", rules=SMALL_DUEL)
    env.reset(seed=0)
    assert any(step[-1]["opponent_food"] for step in play(env, 30))
    with pytest.raises(TypeError, match="outside bot"):
        copy.deepcopy(env)


def test_it_renders_pictures_and_text():
    picture, text = (gymnasium.make(SOLO, render_mode=mode) for mode in ("rgb_array", "ansi"))
    picture.reset(seed=0)
    text.reset(seed=0)
    assert (picture.render().shape, picture.render().dtype) == ((192, 192, 3), np.uint8)
    assert text.render().startswith(">>>>W")


@pytest.mark.parametrize(
    ("env_id", "keywords", "error", "message"),
    [
        (DUEL, {"oponent": "greedy"}, TypeError, "did you mean `opponent`"),
        (DUEL, {"opponent": "greedi"}, ValueError, "did you mean `greedy`"),
        (DUEL, {"opponent": "solver"}, ValueError, "does not play duel"),
        (DUEL, {"opponent": None}, ValueError, "needs an `opponent`"),
        (DUEL, {"opponent": 3}, TypeError, "`opponent` is 3"),
        (DUEL, {"opponent": {"greedy": 0}}, ValueError, "weights"),
        (DUEL, {"seat": 2}, ValueError, "white, pink"),
        (DUEL, {"rules": {"row": 9}}, ValueError, "`rules.row`.*did you mean `rows`"),
        (DUEL, {"rules": {"rows": 10**30}}, ValueError, "`rules.rows`"),
        (DUEL, {"rules": {"rows": [9]}}, TypeError, "`rows` is"),
        (SOLO, {"rules": {"rows": 1}}, ValueError, "from 2 to 62"),
        (SOLO, {"rules": "small"}, ValueError, "not a dict"),
        (SOLO, {"opponent": "greedy"}, TypeError, "`opponent` is not a keyword"),
        (SOLO, {"observation": "grids"}, ValueError, "did you mean `grid-v1`"),
        (SOLO, {"rewards": {"win": float("nan")}}, ValueError, "`rewards.win`"),
    ],
)
def test_bad_keywords_are_explained(env_id, keywords, error, message):
    with pytest.raises(error, match=message):
        gymnasium.make(env_id, **keywords)


@pytest.mark.parametrize("bad", [-1, 2**64, 1.0, "up", [0]])
def test_bad_actions_and_seeds_are_explained(bad):
    env = snake_arena.SoloEnv()
    with pytest.raises((TypeError, ValueError), match=r"`action` is .* from 0 to 3"):
        env.step(bad)
    with pytest.raises((TypeError, ValueError), match="`seed` is"):
        env.reset(seed=bad)
