import pickle
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import run

from snake_arena import Model

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/load_into_pytorch.py"))


def test_it_values_one_game_or_many():
    model = Model("champion", "solo")
    observations, info = gymnasium.make_vec("snake_arena/Solo-v0", 300, **model.settings).reset()
    masks = info["action_mask"]
    values = model.values(observations, masks)
    assert np.array_equal(np.isfinite(values), masks)
    assert np.array_equal(model(observations, masks), values.argmax(1))
    assert np.allclose(model.values(observations[-1], masks[-1]), values[-1], atol=1e-4)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).values(observations, masks), values)

    with pytest.raises(ValueError, match="the model sees"):
        model.values(observations[..., 1:], masks)
    with pytest.raises(ValueError, match="the masks have the shape"):
        model.values(observations, masks[1:])
    with pytest.raises(ValueError, match="must allow an action"):
        model.values(observations, 0 * masks)


@pytest.mark.parametrize(
    ("source", "message"),
    [("greedy", "has no network"), ("no/such.safetensors", "no such file"), (b"x", "damaged")],
)
def test_what_is_no_model_is_explained(source, message):
    with pytest.raises(ValueError, match=message):
        Model(source)


@pytest.mark.parametrize(
    ("observation", "network"),
    [
        ("moves", "hidden = [16, 8]"),
        ("moves", "hidden = [16]\ndueling = true\nlayer_norm = true"),
        ("window", "channels = [4]\nblocks = 1\nhidden = [8]\ndueling = true"),
        ("grid", "channels = [4, 3]\nhidden = [8]\nreadout = 'head'"),
    ],
)
def test_a_model_trained_in_rust_has_the_same_values_in_pytorch(tmp_path, observation, network):
    settings = tmp_path / "tiny.toml"
    settings.write_text(
        f"game = 'solo'\nsteps = 512\ngames_at_once = 16\n[env]\nobservation = '{observation}'\n"
        f"window_radius = 2\n[network]\n{network}\n[dqn]\nwarmup = 64\nbatch = 16\nreplay = 1000\n"
        "[eval]\ngames = 2\nfinal_games = 2"
    )
    training = run("train", settings, "--out", tmp_path / "run")
    assert training.returncode == 0, training.stderr
    assert EXAMPLE["largest_difference"](Model(tmp_path / "run")) < 1e-5
