"""A Python callable as an opponent, an entrant and a program."""

import gc
import inspect
import shlex
import sys
import threading
import weakref
import zlib

import gymnasium
import numpy as np
import pytest
from conftest import SMALL_DUEL, SMALL_SOLO, safe_actions
from gymnasium.utils.env_checker import data_equivalence

from snake_arena import Agent, DuelEnv, DuelVectorEnv, Model, Record, evaluate, tournament


def first_safe(observations, masks):
    return masks.argmax(1)


def fails(observations, masks):
    raise ZeroDivisionError("mine")


@pytest.mark.parametrize("preset", ["duel", "duel-board"])
def test_a_callable_opponent_plays_as_its_model_in_batches_on_this_thread(preset):
    model, calls = Model.untrained(preset, rules=SMALL_DUEL), set()

    def policy(observations, masks):
        calls.add((threading.get_ident(), len(masks) > 1))
        return model(observations, masks)

    def play(opponent):
        env = gymnasium.make_vec(
            "snake_arena/Duel-v0", 70, opponent=opponent, threads=2, **model.settings
        )
        rng, _ = np.random.default_rng(0), env.reset(seed=0)
        return [env.step(safe_actions(env.action_masks(), rng)) for _ in range(30)]

    assert data_equivalence(play(policy), play(model), exact=True)
    assert calls - {(threading.get_ident(), False)} == {(threading.get_ident(), True)}


def test_an_opponent_is_not_copied_and_may_be_mixed_or_hold_its_environment():
    class Learner:
        calls = 0

        def __call__(self, observations, masks):
            self.calls += 1
            return masks.argmax(1)

    learner = Learner()
    learner.env = DuelVectorEnv(32, {learner: 1, Agent("greedy"): 1, "random": 1}, seat="pink")
    assert learner.calls == 0
    learner.env.reset(seed=0)
    assert learner.calls == 1
    alive = weakref.ref(learner)
    del learner
    gc.collect()
    assert alive() is None


def test_an_opponents_exception_reaches_the_caller_and_pays_nothing():
    env = DuelEnv(fails, seat="white")
    env.reset(seed=0)
    with pytest.raises(ZeroDivisionError, match="mine"):
        env.step(3)
    with pytest.raises(RuntimeError, match="call `reset`"):
        env.step(3)
    assert "ending" not in env.reset()[1]
    with pytest.raises(ValueError, match="from 0 to 7"):
        DuelEnv(lambda observations, masks: [8], seat="pink").reset()


def test_a_tournament_ranks_callables_and_writes_its_folder(tmp_path):
    shapes = set()

    def looks(observations, masks):
        shapes.add(observations.shape[1:])
        return masks.argmax(1)

    entrants = {"mine": looks, "baseline": "heuristic", "model": Model("champion")}
    standings = tournament(entrants, games=4, out=tmp_path / "t", observation={"mine": "window"})
    assert (standings[-1]["name"], standings[-1]["games"]) == ("mine", 8)
    assert {row["name"] for row in standings} == entrants.keys()
    assert {shape[1:] for shape in shapes} == {(11, 11)}
    assert len(list((tmp_path / "t").rglob("*.snake"))) == 12
    with pytest.raises(ZeroDivisionError, match="mine"):
        tournament({"mine": fails, "baseline": "greedy"})
    with pytest.raises(ValueError, match="made of duels"):
        tournament({"a": "solver", "b": "hamilton"})


def hashing(observations, masks):
    """Any difference in what it sees changes its game."""
    print("this must not be taken for an answer")
    picks = [zlib.crc32(observation.tobytes()) for observation in observations]
    return [
        np.flatnonzero(mask)[pick % mask.sum()] for pick, mask in zip(picks, masks, strict=True)
    ]


@pytest.mark.parametrize(
    ("game", "rules", "observation"),
    [("duel", SMALL_DUEL | {"speed_rounds": 3}, "grid"), ("solo", SMALL_SOLO, "board")],
)
def test_a_served_policy_plays_the_games_that_it_plays_when_called(
    tmp_path, game, rules, observation
):
    script = tmp_path / "bot.py"
    script.write_text(
        f"import zlib, numpy as np, snake_arena\n{inspect.getsource(hashing)}\n"
        f"snake_arena.serve(hashing, observation={observation!r})"
    )
    keywords = {"game": game, "rules": rules, "games": 2, "observation": observation}
    keywords["opponent"] = "greedy" if game == "duel" else None
    evaluate(hashing, records=tmp_path / "called", **keywords)
    evaluate(
        f"cmd:{shlex.join([sys.executable, str(script)])}", records=tmp_path / "served", **keywords
    )

    def endings(folder):
        records = map(Record, sorted((tmp_path / folder).iterdir()))
        return [(one.result, one.position(one.result["rounds"])) for one in records]

    assert endings("called") == endings("served")


NOISY = """
import ctypes, logging, os, sys, snake_arena
logging.basicConfig(stream=sys.stdout, level=logging.INFO)
libc = ctypes.CDLL(None)
def policy(observations, masks):
    logging.info("thinking")
    os.system("echo 5")
    libc.printf(b"6\\n")
    libc.fflush(None)
    libc.printf(b"7\\n")
    {}
snake_arena.serve(policy)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it calls the C library")
@pytest.mark.filterwarnings("ignore::snake_arena.ForfeitWarning")
def test_nothing_that_a_served_policy_writes_is_taken_for_a_move(tmp_path):
    def served(last_line):
        return "cmd:" + shlex.join([sys.executable, "-c", NOISY.format(last_line)])

    def moves(agent, folder):
        evaluate(agent, game="solo", rules=SMALL_SOLO, games=1, records=tmp_path / folder)
        record = Record(min((tmp_path / folder).iterdir()))
        return record.result, record.position(record.result["rounds"])

    assert moves(served("return masks.argmax(1)"), "served") == moves(first_safe, "called")
    crashed, _ = moves(served("raise ValueError"), "crashed")
    assert (crashed["ending"], crashed["rounds"]) == ("forfeit", 1)
