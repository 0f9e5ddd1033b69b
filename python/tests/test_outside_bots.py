"""An outside opponent's forfeits are told, its processes are owned, and our failures raise."""

import multiprocessing
import os
import shlex
import sys
import warnings
from contextlib import ExitStack, contextmanager

import gymnasium
import psutil
import pytest
from gymnasium.vector import AutoresetMode
from sb3_contrib.common.maskable.utils import get_action_masks

from snake_arena import DuelEnv, DuelVectorEnv, ForfeitWarning, evaluate
from snake_arena.sb3 import make_vec_env

resource = pytest.importorskip("resource", reason="the bots are shell scripts")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork", "ignore:each of 70 games")
forks = pytest.mark.skipif(sys.platform != "linux", reason="it forks")


def bot(on_go):
    cases = f"start) echo ready;; safe) move=${{first:-0}};; go) {on_go};;"
    script = f"while read -r word first rest; do case $word in {cases} esac; done"
    return "cmd:" + shlex.join(["sh", "-c", script])


SOUND = bot("echo $move")
DEAD = "dead=cmd:sh -c 'exit 7'"


def running_bots():
    children = psutil.Process().children(recursive=True)
    alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
    return sum("echo ready" in " ".join(child.cmdline()) for child in alive)


@contextmanager
def few_open_files():
    """Lowers the hard limit, which is for good: the package would raise a soft one."""
    limit = len(os.listdir("/dev/fd")) + 300
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with ExitStack() as hoard:
        for _ in range(280):
            hoard.enter_context(open(os.devnull))
        yield


def in_a_fork(deed, *arguments):
    child = multiprocessing.get_context("fork").Process(target=deed, args=arguments)
    child.start()
    child.join()
    return child.exitcode


def step(env):
    return env.step(env.action_masks().argmax(-1))


@pytest.mark.filterwarnings("error")
def test_a_dead_opponent_is_warned_of_once_and_named_in_every_info():
    env = DuelEnv(DEAD)
    env.reset(seed=0)
    with pytest.warns(ForfeitWarning, match="`dead` forfeited.*7"):
        step(env)
    assert "forfeit" not in env.reset()[1]
    info = step(env)[-1]
    assert info["ending"] == "forfeit"
    assert "7" in info["forfeit"]


@pytest.mark.filterwarnings("ignore::snake_arena.ForfeitWarning")
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_each_game_has_the_reason_for_its_own_forfeit(mode):
    opponents = {bot("echo apple"): 1, bot("echo pear"): 1, "greedy": 8}
    keywords = {"opponent": opponents, "seat": "pink", "observation": "moves"}
    native = gymnasium.make_vec("snake_arena/Duel-v0", 70, autoreset_mode=mode, **keywords)
    single, expected = DuelEnv(**keywords), []
    for seed in range(70):
        single.reset(seed=seed)
        expected.append(step(single)[-1].get("forfeit"))
    assert len(set(expected)) == 3

    native.reset(seed=list(range(70)))
    infos = step(native)[-1]
    infos = infos.get("final_info", infos)
    assert infos["forfeit"].tolist() == expected
    assert infos["_forfeit"].tolist() == [reason is not None for reason in expected]
    native.close()
    single.close()


@pytest.mark.filterwarnings("ignore::snake_arena.ForfeitWarning")
def test_an_opponent_that_never_moves_stops_paying():
    env = DuelEnv({DEAD: 1, "greedy": 1}, seat="pink")
    rewards = []

    def open_games():
        for seed in range(200):
            env.reset(seed=seed)
            rewards.append(step(env)[1])

    with pytest.raises(ValueError, match=r"`dead` forfeited 30 of its last 30 games.*7"):
        open_games()
    assert rewards.count(1) == 29
    with pytest.raises(RuntimeError, match="call `reset`"):
        step(env)


@pytest.mark.filterwarnings("ignore::snake_arena.ForfeitWarning")
def test_an_opponent_that_never_moves_stops_stable_baselines():
    env = make_vec_env("snake_arena/Duel-v0", 2, opponent=DEAD)
    env.reset()
    for _ in range(14):
        env.step(get_action_masks(env).argmax(1))
    with pytest.raises(ValueError, match="nothing to learn"):
        env.step(get_action_masks(env).argmax(1))


@pytest.mark.filterwarnings("ignore::snake_arena.ForfeitWarning")
def test_an_opponent_that_forfeits_only_some_games_plays_on():
    env, endings = DuelEnv(DEAD, rules={"rows": 3, "columns": 7}), []
    for game in range(40):
        # The dead bot is never asked if the first move is fatal.
        env.reset(options={"position": ">>P....\n...*.*.\n...W<<."})
        endings.append(env.step(3 if game % 4 else 0)[-1]["ending"])
    assert (endings.count("forfeit"), endings.count("death")) == (30, 10)


def test_stable_baselines_is_told_of_forfeits():
    env = make_vec_env("snake_arena/Duel-v0", 2, opponent=DEAD)
    env.reset()
    with pytest.warns(ForfeitWarning):
        infos = env.step(get_action_masks(env).argmax(1))[-1]
    assert all("7" in info["forfeit"] for info in infos)


def test_a_crowd_of_bots_is_warned_of_before_it_starts():
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="num_envs"):
        DuelVectorEnv(60_000, SOUND, observation="moves")


def test_an_evaluation_warns_of_forfeits():
    with pytest.warns(ForfeitWarning, match="opponent forfeited.*7"):
        result = evaluate("greedy", DEAD, games=2)
    assert result["opponent_forfeits"] == 2
    assert len(result["opponent_forfeit_reasons"]) == 1


def run_out_of_files(seat):
    env = DuelVectorEnv(16, SOUND, seat=seat, observation="moves")
    env.close()

    def begin():
        env.reset(seed=0)
        return step(env)

    with few_open_files(), pytest.raises(OSError, match="open files"):
        begin()
    assert running_bots() == 0
    with pytest.raises(RuntimeError, match="call `reset`"):
        step(env)
    assert not begin()[2].any()
    env.close()


@forks
@pytest.mark.parametrize("seat", ["white", "pink"])
def test_running_out_of_files_is_never_a_reward(seat):
    assert in_a_fork(run_out_of_files, seat) == 0


@pytest.mark.parametrize(
    ("make", "bots"),
    [
        (lambda: DuelEnv(SOUND, seat="pink"), 1),
        (lambda: DuelVectorEnv(3, SOUND, seat="pink", threads=2), 3),
        (lambda: make_vec_env("snake_arena/Duel-v0", 2, opponent=SOUND, seat="pink"), 2),
    ],
)
def test_closing_ends_the_bots_and_a_reset_starts_new_ones(make, bots):
    env = make()
    for _ in range(2):
        env.reset()
        assert running_bots() == bots
        env.close()
        assert running_bots() == 0
    env.close()


@forks
@pytest.mark.parametrize("deed", [DuelEnv.reset, DuelEnv.close, step])
def test_a_forked_child_leaves_its_parents_bot_alone(deed):
    env = DuelEnv(SOUND, seat="pink")
    env.reset(seed=1)
    in_a_fork(deed, env)
    assert step(env)[1:3] == (0, False)
    env.close()
