import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import snake_arena
from snake_arena import Agent, Request
from snake_arena.pettingzoo import parallel_env

NAME = "snake_arena/Battlesnake-v0"


def snake(name, cells):
    return {"id": name, "name": name, "health": 90, "body": [{"x": x, "y": y} for x, y in cells]}


YOU = snake("me", [(1, 9), (1, 8), (2, 8), (3, 8), (4, 8)])
SNAKES = [snake("it", [(0, 10), (0, 9), (0, 8)]), YOU]
#: `you` wins by going up, where the other snake must come.
FORCED_WIN = {"turn": 30, "you": YOU, "board": {"width": 11, "height": 11, "snakes": SNAKES}}


def first_safe(observations, masks):
    return masks.argmax(axis=1)


@pytest.mark.parametrize("observation", ["grid", "planes", "territory"])
def test_the_checkers_pass(observation):
    rules = {"snakes": 4, "mode": "royale"}
    env = gymnasium.make(NAME, observation=observation, rules=rules, render_mode="rgb_array")
    check_env(env.unwrapped)
    parallel_api_test(parallel_env(observation=observation, rules=rules), num_cycles=200)
    parallel_seed_test(lambda: parallel_env(observation=observation, rules=rules))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_pays_for_the_place_and_an_agent_steers_its_turned_view(mode):
    keywords = {"observation": "planes", "rules": {"snakes": 4, "size": 7}, "autoreset_mode": mode}
    envs = gymnasium.make_vec(NAME, 70, opponent="greedy", **keywords)
    observations, _ = envs.reset(seed=1)
    assert observations.shape == (70, 23, 11, 11)
    agent, scores = Agent("heuristic"), []
    for _ in range(150):
        _, rewards, ended, _, infos = envs.step(agent.choose(envs.unwrapped.positions))
        assert not rewards[~ended].any()
        if ended.any():
            last = infos.get("final_info", infos)["score"][ended]
            np.testing.assert_allclose(rewards[ended], 2 * last - 1, atol=1e-6)
            scores += list(last)
    assert len(scores) > 70
    assert np.mean(scores) > 0.7
    assert min(scores) < 0.5


def test_each_snake_keeps_its_own_view_and_reward_after_another_is_out():
    env, rng = parallel_env(rules={"snakes": 4, "size": 7}), np.random.default_rng(0)
    for seed in range(20):
        observations, _ = env.reset(seed=seed)
        paid = []
        while env.agents:
            for agent in env.agents:
                head = env.position(agent)["you"]["head"]
                assert observations[agent]["observation"][1, 6 - head["y"], head["x"]] == 1
            masks = {agent: observations[agent]["action_mask"] for agent in env.agents}
            actions = {agent: rng.choice(np.flatnonzero(mask)) for agent, mask in masks.items()}
            observations, rewards, ended, _, infos = env.step(actions)
            for agent, reward in rewards.items():
                assert reward == pytest.approx(2 * infos[agent].get("score", 0.5) - 1)
                assert ended[agent] == ("score" in infos[agent])
            paid += rewards.values()
        assert sum(paid) == pytest.approx(0, abs=1e-6)


def test_a_saved_request_is_a_position(tmp_path):
    path = tmp_path / "win.json"
    path.write_text(json.dumps(FORCED_WIN), encoding="utf-8-sig")
    agent = Agent("heuristic")
    for position in (FORCED_WIN, json.dumps(FORCED_WIN), path, str(path), Request.read(path)):
        assert Request.MOVES[agent.choose(position)] == "up"
    assert Request.MOVES[agent.choose(path, snake="it")] == "right"
    with pytest.raises(ValueError, match="no snake on the board"):
        agent.choose(path, snake="nobody")

    env = gymnasium.make(NAME, rules={"snakes": 4})
    env.reset(options={"position": path})
    _, reward, terminated, _, info = env.step(Request.MOVES.index("up"))
    assert (reward, terminated, info["score"]) == (1, True, 1)
    with pytest.raises(ValueError, match="rules"):
        gymnasium.make(NAME, rules={"size": 7}).reset(options={"position": path})


def test_a_policy_plays_alike_when_it_is_evaluated_and_when_it_is_served():
    script = "import snake_arena as a; a.serve(lambda seen, masks: masks.argmax(axis=1), port=0)"
    options = {"game": "battlesnake-royale", "games": 6}
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as server:
        try:
            url = server.stderr.readline().decode().split()[2].rstrip(";")
            served = snake_arena.evaluate(url, ["greedy", "random"], **options)
        finally:
            server.terminate()
    assert server.returncode == 0
    at_home = snake_arena.evaluate(first_safe, ["greedy", "random"], **options)
    assert [row["name"] for row in at_home["standings"]] == ["first_safe", "greedy", "random"]
    for key in ("score", "mean_place", "mean_rounds", "loss_causes", "late_moves"):
        assert served[key] == at_home[key]


def test_a_policy_can_be_shown_requests():
    def by_heuristic(requests, masks):
        return Agent("heuristic").choose(requests)

    options = {"game": "battlesnake", "games": 4}
    shown = snake_arena.evaluate(by_heuristic, "greedy", observation="position", **options)
    assert (
        shown["mean_rounds"]
        == snake_arena.evaluate("heuristic", "greedy", **options)["mean_rounds"]
    )
