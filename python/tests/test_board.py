import gymnasium
import numpy as np
import pytest
import torch
from conftest import SMALL_DUEL, SMALL_SOLO, both_games, safe_actions
from sb3_contrib import MaskablePPO

from snake_arena import BoardLayout, Model, evaluate
from snake_arena.pettingzoo import env as duel
from snake_arena.sb3 import MultiHot, make_vec_env

DOWN = 0


@both_games
def test_observations_fit_their_space_and_masks_are_turned(env_id, rules):
    env, rng = gymnasium.make(env_id, rules=rules, observation="board"), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    for _ in range(300):
        assert observation in env.observation_space
        assert np.array_equal(info["action_mask"], env.unwrapped.action_masks())
        mask = info["action_mask"]
        observation, _, terminated, truncated, info = env.step(safe_actions(mask, rng))
        # Down is the neck, unless the heading is diagonal. A trapped snake has every action.
        if not mask[DOWN] and info.get("ending") == "death":
            assert info["score"] == 1
        if terminated or truncated:
            observation, info = env.reset()


def test_both_seats_of_pettingzoo_see_their_neck_below():
    env, rng = duel(observation="board", rules=SMALL_DUEL | {"stars": 0}), np.random.default_rng(0)
    env.reset(seed=0)
    for agent in env.agent_iter(10):
        assert [env.observe(seat)["action_mask"][DOWN] for seat in env.agents] == [0, 0]
        assert env.observe(agent) in env.observation_space(agent)
        env.step(safe_actions(env.observe(agent)["action_mask"], rng))


@pytest.mark.parametrize(
    ("preset", "rules"), [("duel-board", SMALL_DUEL), ("solo-board", SMALL_SOLO)]
)
def test_a_callable_plays_as_the_board_model_that_it_calls(preset, rules):
    model = Model.untrained(preset, rules=rules)
    keywords = {"game": model.game, "games": 20, **model.settings}
    direct, called = evaluate(model, **keywords), evaluate(model.__call__, **keywords)
    for key in ("score", "mean_food", "endings"):
        assert direct[key] == called[key]


@pytest.mark.parametrize("bad", [-1, 0.5, 60_000, np.nan])
def test_what_is_no_index_is_refused(bad):
    model, layout = Model.untrained("solo-board"), BoardLayout.of("solo")
    observation, info = gymnasium.make("snake_arena/Solo-v0", **model.settings).reset()
    observation[3] = bad
    with pytest.raises(ValueError, match="whole numbers within the bounds"):
        model.predict(observation, info["action_mask"])
    with pytest.raises(ValueError, match="no indices"):
        layout.multi_hot(observation)


def test_the_dense_form_marks_each_index_in_its_own_block():
    layout, env = (
        BoardLayout.of("duel"),
        make_vec_env("snake_arena/Duel-v0", 3, observation="board"),
    )
    observations = env.reset()
    dense, (features, tokens) = layout.multi_hot(observations), layout.split(observations)
    blocks = dense[:, layout.vocabulary :].reshape(3, layout.tokens, -1)
    for listed, marked in [
        (features[1], dense[1, : layout.vocabulary]),
        (tokens[2, 4], blocks[2, 4]),
    ]:
        assert np.flatnonzero(marked).tolist() == sorted(listed[listed > 0])
    assert np.array_equal(dense.sum(1), np.count_nonzero(observations, 1))
    assert np.array_equal(layout.multi_hot(observations[0]), dense[0])
    assert np.array_equal(
        MultiHot(env.observation_space, layout)(torch.tensor(observations)), dense
    )


def test_an_exported_dense_form_takes_any_number_of_games():
    layout = BoardLayout.of("solo")
    dense, games = MultiHot(layout.space(), layout), {0: torch.export.Dim("games")}
    observations = torch.ones(9, layout.slots)
    program = torch.export.export(dense, (observations[:4],), dynamic_shapes=(games,))
    assert torch.equal(program.module()(observations), dense(observations))


def test_maskable_ppo_reads_the_dense_form():
    env = make_vec_env("snake_arena/Solo-v0", 2, observation="board", rules=SMALL_SOLO)
    layout = BoardLayout.of("solo", SMALL_SOLO)
    network = {
        "features_extractor_class": MultiHot,
        "features_extractor_kwargs": {"layout": layout},
    }
    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, policy_kwargs=network).learn(1)
    assert model.policy.features_dim == layout.multi_hot_len
