import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from conftest import SMALL_SOLO, both_games, safe_actions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env

from snake_arena.sb3 import BoardCNN, make_vec_env

# Networks this small only lose time to more threads.
torch.set_num_threads(1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("observation", ["planes", "grid", "window", "moves", "board"])
@both_games
def test_its_checker_accepts_the_environments(env_id, rules, observation):
    check_env(gymnasium.make(env_id, rules=rules, observation=observation))


@both_games
@pytest.mark.parametrize("limit", [None, 7])
def test_the_adapter_tells_the_same_as_the_vector_environment(env_id, rules, limit):
    keywords = {"rules": rules, "max_episode_steps": limit}
    adapter = make_vec_env(env_id, 6, seed=2, **keywords)
    native = gymnasium.make_vec(env_id, 6, autoreset_mode="SameStep", **keywords)
    assert np.array_equal(adapter.reset(), native.reset(seed=2)[0])
    rng, endings = np.random.default_rng(0), 0
    for _ in range(150):
        actions = safe_actions(get_action_masks(adapter), rng)
        *ours, infos = adapter.step(actions)
        observations, rewards, terminated, truncated, info = native.step(actions)
        assert all(map(np.array_equal, ours, (observations, rewards, terminated | truncated)))
        assert [bool(info) for info in infos] == ours[2].tolist()
        for game in np.flatnonzero(ours[2]):
            assert np.array_equal(infos[game]["terminal_observation"], info["final_obs"][game])
            assert infos[game]["TimeLimit.truncated"] == (truncated & ~terminated)[game]
            endings += 1
    assert endings > 10


@pytest.mark.parametrize("seed", [7, None])
def test_it_is_set_up_as_by_the_librarys_own_function(seed):
    def made(make):
        np.random.seed(0)
        return make("snake_arena/Duel-v0", 3, seed, env_kwargs={"observation": "window"})

    def trace(env):
        seen = [env.render_mode, env.reset().tolist(), env.get_attr("np_random_seed")]
        if seed is not None:
            seen.append([env.action_space.sample() for _ in range(9)])
        return [*seen, env.reset().tolist()]

    ours, theirs = made(make_vec_env), made(env_util.make_vec_env)
    assert ours._seeds == made(make_vec_env).seed(theirs._seeds[0])
    theirs._seeds = list(ours._seeds)
    assert trace(ours) == trace(theirs)


def test_neighbouring_seeds_share_no_games():
    runs = [make_vec_env("snake_arena/Duel-v0", 8, seed, seat="white").reset() for seed in (0, 1)]
    assert len({observation.tobytes() for run in runs for observation in run}) == 16


def test_options_are_not_ignored_in_silence():
    env = make_vec_env("snake_arena/Solo-v0", 2)
    env.set_options({"rows": 5})
    with pytest.warns(UserWarning, match="ignores `rows`"):
        env.reset()


def test_the_manuals_advice_on_convolutions_works():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    [advice] = [code for code in re.findall(r"```python(.*?)```", manual, re.S) if "Cnn" in code]
    names = {}
    exec(advice.replace("100_000", "1"), names)
    assert isinstance(names["model"].policy.features_extractor, BoardCNN)
    assert names["model"].num_timesteps > 0


def test_the_adapter_renders_all_games():
    env = make_vec_env("snake_arena/Solo-v0", 4)
    env.reset()
    assert env.render().shape == (384, 384, 3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_vec_env("snake_arena/Solo-v0", 2, rules=SMALL_SOLO),
        lambda: gymnasium.make("snake_arena/Solo-v0", rules=SMALL_SOLO),
    ],
)
def test_maskable_ppo_finds_the_masks(make):
    model = MaskablePPO("MlpPolicy", make(), n_steps=64, n_epochs=1, seed=0, device="cpu").learn(64)
    assert min(episode["l"] for episode in model.ep_info_buffer) > 3


def test_episodes_are_logged_as_a_monitor_logs_them():
    ours = make_vec_env("snake_arena/Solo-v0", 3, seed=0, observation="moves")
    ours.reset()
    totals, logged = np.zeros((3, 2)), 0
    for _ in range(60):
        _, rewards, dones, infos = ours.step(np.zeros(3, int))
        totals += np.stack([rewards, np.ones(3)], 1)
        for game in dones.nonzero()[0]:
            episode = infos[game]["episode"]
            assert [episode["r"], episode["l"]] == pytest.approx(totals[game])
            totals[game], logged = 0, logged + 1
    assert logged > 3
