import copy
import multiprocessing
import pickle
import sys
import threading

import gymnasium
import numpy as np
import pytest
from conftest import SMALL_DUEL, both_games, safe_actions
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import snake_arena

both_modes = pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])


def play(env, steps):
    rng = np.random.default_rng(0)
    return tuple(env.step(safe_actions(env.unwrapped.action_masks(), rng)) for _ in range(steps))


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key, value in ours.items():
        if key == "final_info":
            assert_same_infos(value, theirs[key])
        else:
            assert all(map(np.array_equal, value, theirs[key])), key


@both_games
@both_modes
def test_it_equals_gymnasiums_own_vector_of_single_environments(env_id, rules, mode):
    native = gymnasium.make_vec(env_id, 5, rules=rules, autoreset_mode=mode)
    sync = gymnasium.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, rules=rules)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    rng, endings = np.random.default_rng(0), 0
    ours, theirs = native.reset(seed=[4, 9, 2, 7, 5]), sync.reset(seed=[4, 9, 2, 7, 5])
    for step in range(300):
        assert all(map(np.array_equal, ours[:-1], theirs[:-1]))
        assert_same_infos(ours[-1], theirs[-1])
        actions = safe_actions(native.action_masks(), rng)
        ours, theirs = native.step(actions), sync.step(actions)
        endings += (ours[2] | ours[3]).sum()
        if step == 150:
            ours, theirs = native.reset(), sync.reset()
    assert endings > 20


@both_modes
def test_episode_statistics_count_each_move_once(mode):
    rewards = {"step": 1, "food": 0, "loss": 0}
    env = gymnasium.make_vec("snake_arena/Solo-v0", 8, rewards=rewards, autoreset_mode=mode)
    env = RecordEpisodeStatistics(env)
    env.reset(seed=0)
    play(env, 300)
    assert len(env.return_queue) > 8
    assert list(env.return_queue) == list(env.length_queue)


@both_modes
def test_what_it_has_handed_out_never_changes(mode):
    env = snake_arena.SoloVectorEnv(4, autoreset_mode=mode)
    env.reset(seed=0)
    kept = [(step, copy.deepcopy(step)) for _ in range(200) for step in play(env, 1)]
    assert all(data_equivalence(step, snapshot, exact=True) for step, snapshot in kept)


def test_without_copies_one_array_is_overwritten():
    reusing, copying = snake_arena.SoloVectorEnv(4, copy=False), snake_arena.SoloVectorEnv(4)
    first, _ = reusing.reset(seed=0)
    copying.reset(seed=0)
    assert play(reusing, 5)[0][0] is first
    assert np.array_equal(first, play(copying, 5)[-1][0])


def test_neighbouring_seeds_share_no_games():
    env = snake_arena.DuelVectorEnv(8, seat="white")
    assert len({game.tobytes() for seed in range(4) for game in env.reset(seed=seed)[0]}) == 32


def test_a_game_without_a_seed_goes_on_with_its_stream():
    native = gymnasium.make_vec("snake_arena/Duel-v0", 2)
    sync = gymnasium.make_vec("snake_arena/Duel-v0", 2, "sync")
    for seed in ([3, 4], [1, None], None, [None, 8], [None, None]):
        assert np.array_equal(native.reset(seed=seed)[0], sync.reset(seed=seed)[0])
        assert native.np_random_seed == sync.np_random_seed


@pytest.mark.parametrize("seed", [None, 5, np.array(5), np.uint8(5), [1, None], np.array([1, 2])])
def test_np_random_seed_plays_the_games_again(seed):
    env, twin = snake_arena.DuelVectorEnv(2), snake_arena.DuelVectorEnv(2)
    first, _ = env.reset(seed=seed)
    assert np.array_equal(first, twin.reset(seed=env.np_random_seed)[0])
    assert env.np_random.random() == twin.np_random.random()


def duels(threads):
    opponent = {"greedy": 1, "heuristic:noise=0.1": 2}
    env = snake_arena.DuelVectorEnv(
        130, opponent, rules=SMALL_DUEL, observation="window", window_radius=1, threads=threads
    )
    env.reset(seed=1)
    return env


def test_the_thread_count_changes_nothing():
    assert data_equivalence(play(duels(1), 30), play(duels(3), 30), exact=True)


def test_a_pickle_goes_on_as_the_original():
    env = duels(2)
    assert play(env, 30)[-1][2].any(), "some games should be waiting for their restart"
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence(play(twin, 30), play(env, 30), exact=True)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_threads_of_its_own():
    child = multiprocessing.get_context("fork").Process(
        target=play, args=(duels(2), 3), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_other_threads_run_during_a_step():
    env = snake_arena.DuelVectorEnv(16, "search", observation="window")
    env.reset(seed=0)
    actions, is_stepping, seen = env.action_masks().argmax(1), False, []
    go = threading.Event()
    watcher = threading.Thread(target=lambda: go.wait() and seen.append(is_stepping))
    interval = sys.getswitchinterval()
    # From here on, the watcher runs only when this thread gives up the GIL of its own accord.
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        go.set()
        is_stepping = True
        for _ in range(10_000):
            if not seen:
                env.step(actions)
        is_stepping = False
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen == [True]


TYPED_ACTIONS = [np.array([0, 1], order + code) for order in "<>" for code in "bBhHiIqQ"]


@pytest.mark.parametrize("actions", [[0, 1], np.array([0, 9, 1])[::2], *TYPED_ACTIONS])
def test_actions_may_be_any_integers(actions):
    envs = snake_arena.SoloVectorEnv(2), snake_arena.SoloVectorEnv(2)
    assert np.array_equal(*(env.reset(seed=0)[0] for env in envs))
    assert np.array_equal(envs[0].step(actions)[0], envs[1].step(np.array([0, 1]))[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.step([0]), "one for each game"),
        (lambda env: env.step(np.zeros((2, 1), int)), "one for each game"),
        (lambda env: env.step(0), "one for each game"),
        (lambda env: env.step(np.int64(0)), "one for each game"),
        (lambda env: env.step(None), "array of integers"),
        (lambda env: env.step([0.0, 1.0]), "array of integers"),
        (lambda env: env.step([0, 4]), r"`actions\[1\]` is 4"),
        (lambda env: env.step([-1, 0]), r"`actions\[0\]` is -1"),
        (lambda env: env.reset(seed=[1]), "lists 1 seeds"),
        (lambda env: env.reset(seed=-1), "`seed` is -1"),
        (lambda env: env.reset(options={"reset_mask": [1, 0]}), "reset_mask"),
        (lambda env: type(env)(0), "`num_envs` is 0"),
        (lambda env: type(env)(2, threads=0), "`threads` is 0"),
        (lambda env: type(env)(2, render_mode="human"), "`render_mode`"),
        (lambda env: env.reset(options={"reset_mask": [True]}), "must be 2 booleans"),
        (lambda env: type(env)(2, autoreset_mode="Never"), "AutoresetMode"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(snake_arena.SoloVectorEnv(2))


@both_games
def test_max_episode_steps_truncates_as_gymnasiums_own_wrapper(env_id, rules):
    native, wrapped = (
        gymnasium.make_vec(env_id, 5, mode, rules=rules, max_episode_steps=7)
        for mode in (None, "sync")
    )
    for env in (native, wrapped):
        env.reset(seed=list(range(5)))
    rng, cuts = np.random.default_rng(0), 0
    for _ in range(60):
        actions = safe_actions(native.action_masks(), rng)
        ours, theirs = native.step(actions), wrapped.step(actions)
        assert all(map(np.array_equal, ours[:4], theirs[:4]))
        assert_same_infos(ours[4], theirs[4])
        cuts += ours[3].sum()
    assert cuts > 10
    with pytest.raises(ValueError, match="max_episode_steps"):
        gymnasium.make_vec(env_id, 5, max_episode_steps=0)


def test_a_game_that_is_cut_restarts_in_the_same_step():
    late, env = (
        gymnasium.make_vec("snake_arena/Duel-v0", 8, max_episode_steps=3, autoreset_mode=mode)
        for mode in ("NextStep", "SameStep")
    )
    late.reset(seed=0)
    env.reset(seed=0)
    last = play(late, 3)[-1]
    copied = pickle.loads(pickle.dumps(env))
    steps = play(env, 9)
    assert data_equivalence([step[:4] for step in play(copied, 9)], [step[:4] for step in steps])
    assert [step[3].sum() for step in steps] == [0, 0, 8] * 3
    assert np.array_equal(np.stack(steps[2][4]["final_obs"]), last[0])
    assert np.array_equal(steps[2][4]["final_info"]["action_mask"], last[4]["action_mask"])
    assert len({start.tobytes() for step in steps[2::3] for start in step[0]}) == 24
    assert {position.round for position in env.positions} == {1}
    assert {position.mover for position in env.positions} == {0, 1}
    for position, observation in zip(env.positions, steps[-1][0], strict=True):
        assert np.array_equal(position.observe("grid")[0], observation)


@both_games
@pytest.mark.parametrize("mode", ["Disabled", "NextStep"])
def test_reset_mask_restarts_only_its_games_as_gymnasiums_own_vector(env_id, rules, mode):
    native = gymnasium.make_vec(env_id, 5, rules=rules, autoreset_mode=mode)
    sync = gymnasium.make_vec(env_id, 5, "sync", {"autoreset_mode": mode}, rules=rules)
    rng, resets = np.random.default_rng(0), 0
    for env in (native, sync):
        env.reset(seed=list(range(5)))
    for step in range(200):
        actions = safe_actions(native.action_masks(), rng)
        ours, theirs = native.step(actions), sync.step(actions)
        assert all(map(np.array_equal, ours[:4], theirs[:4]))
        if (mask := ours[2] | ours[3] | (rng.random(5) < 0.01)).any():
            seed = [step] * 5 if step % 2 else None
            seen = (env.reset(seed=seed, options={"reset_mask": mask})[0] for env in (native, sync))
            assert np.array_equal(*seen)
            resets += 1
    assert resets > 10


def test_without_autoreset_an_ended_game_must_be_reset():
    env, start = snake_arena.SoloVectorEnv(2, autoreset_mode="Disabled"), snake_arena.SoloEnv()
    env.reset(seed=0)
    env.step([0, 3])
    with pytest.raises(RuntimeError, match="game 1 has ended"):
        env.step([0, 0])
    first = env.positions[0]
    env.reset(options={"reset_mask": np.array([False, True]), "position": [None, start.position]})
    assert env.positions == (first, start.position)
    assert not env.step([0, 0])[2].any()
