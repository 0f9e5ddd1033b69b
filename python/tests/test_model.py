import json
import pickle
import runpy
import tomllib
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import torch
from conftest import run

import snake_arena
from snake_arena import Model, demonstrations
from snake_arena.pytorch import Network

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


def test_its_info_is_the_metadata_of_its_file(tmp_path):
    model, path = Model("champion"), tmp_path / "champion.safetensors"
    path.write_bytes(model.to_bytes())
    with safetensors.safe_open(path, "numpy") as file:
        assert model.info == json.loads(file.metadata()["snake_arena"])
    assert {"format", "program", "game", "weights_crc32"} < model.info.keys()


def weights_crc32(model):
    """As the manual defines it."""
    kinds = {"conv": 0, "block": 1, "dense": 2, "norm": 2, "output": 3}

    def place(name):
        kind, *numbers, part = name.split(".")
        return kinds[kind], [*map(int, numbers)], kind == "norm", part == "bias"

    tensors = safetensors.numpy.load(model.to_bytes())
    ordered = (tensors[name].astype("<f4").tobytes() for name in sorted(tensors, key=place))
    return zlib.crc32(b"".join(ordered))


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
    radius = "window_radius = 2" if observation == "window" else ""
    settings.write_text(
        f"game = 'solo'\nsteps = 512\ngames_at_once = 16\n[env]\nobservation = '{observation}'\n"
        f"{radius}\n[network]\n{network}\n[dqn]\nwarmup = 64\nbatch = 16\nreplay = 1000\n"
        "[eval]\ngames = 2\nfinal_games = 2"
    )
    training = run("train", settings, "--out", tmp_path / "run")
    assert training.returncode == 0, training.stderr
    model = Model(tmp_path / "run")
    assert EXAMPLE["largest_difference"](model) < 1e-5
    assert model.info["weights_crc32"] == weights_crc32(model)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("duel-board", {"network": {"dueling": True, "layer_norm": True}}),
        ("duel-board-ppo", {}),
        ("duel-board-ppo", {"env.observation": "board-v2"}),
        ("duel-grid", {}),
        ("duel-board-ppo", {"network.token": 0}),
        ("duel-selfplay", {"network": {"join_tokens": False, "messages": 9}}),
        ("duel-dqn", {"network": {"join_tokens": True, "messages": 9}}),
        ("solo-board", {}),
        ("solo", {"algorithm": "ppo"}),
        ("solo-grid", {"algorithm": "ppo", "network": {"channels": [4], "hidden": [8]}}),
    ],
)
def test_weights_changed_in_pytorch_come_back_as_a_model_file(tmp_path, preset, settings):
    torch.manual_seed(0)
    first = Model.untrained(preset, **settings)
    network = Network(first)
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    network.to_model().save(tmp_path / "mine.safetensors")
    model = Model(tmp_path / "mine.safetensors")
    assert model.to_bytes() != first.to_bytes()
    assert all(map(torch.equal, Network(model).parameters(), network.parameters()))
    assert EXAMPLE["largest_difference"](model, steps=30) < 1e-5
    assert model.info["teachers"] == []


@pytest.mark.parametrize("preset", ["duel-board", "duel", "solo-grid"])
def test_an_exported_network_takes_any_number_of_games(preset):
    model = Model.untrained(preset)
    shown = demonstrations(
        "greedy", game=model.game, games=1, observation=model.info["observation"], threads=1
    )
    inputs = torch.from_numpy(shown.observations[:9]), torch.from_numpy(shown.masks[:9])
    network, games = Network(model), {0: torch.export.Dim("games")}
    few = tuple(tensor[:4] for tensor in inputs)
    program = torch.export.export(network, few, dynamic_shapes=(games, games))
    torch.testing.assert_close(program.module()(*inputs), network(*inputs))


def test_weights_that_do_not_fit_are_named():
    model = Model.untrained("solo")
    weights = model.weights
    for wrong, message in [
        (weights | {"dense.0.weight": weights["dense.0.weight"].T}, "has the shape"),
        (weights | {"output.bias": weights["output.bias"] * np.nan}, "`output.bias` is not finite"),
        (weights | {"output.bais": 0}, "did you mean `output.bias`"),
        ({}, "is missing"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.with_weights(wrong)


def test_outside_weights_have_unknown_aids_and_untrained_ones_bring_no_rewards(tmp_path):
    untrained = snake_arena.Model.untrained("duel-selfplay")
    assert untrained.info["aids"] == []
    assert "not known" in untrained.with_weights(untrained.weights).info["aids"][-1]
    brief = {"steps": 1, "games_at_once": 8, "eval": {"games": 2, "final_games": 2}}
    run = snake_arena.train(out=tmp_path / "run", init=untrained, progress=False, **brief)
    settings = tomllib.loads((run.folder / "config.toml").read_text())
    assert settings["env"]["rewards"]["food"] == 0.1
    assert settings["optimizer"]["learning_rate"] == 0.004
