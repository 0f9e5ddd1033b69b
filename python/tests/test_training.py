import csv
import os
import runpy
import signal
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL_DUEL
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.plugin_event_accumulator import (
    EventAccumulator as PluginAccumulator,
)

from snake_arena import Model, train

TINY = {
    "rules": SMALL_DUEL,
    "steps": 40_000,
    "log_every": 4_000,
    "games_at_once": 16,
    "algorithm": "ppo",
    "network": {"hidden": [8]},
    "eval": {"every": 10_000, "games": 4, "final_games": 4},
}


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    """A run that Ctrl-C stopped once."""
    folder = tmp_path_factory.mktemp("run")

    def press_ctrl_c(kind, row):
        if kind == "eval":
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as stop:
        train("smoke", out=folder, progress=press_ctrl_c, **TINY)
    assert "train(resume=" in stop.value.__notes__[0]
    assert not (folder / "result.json").exists()
    return train(resume=folder, progress=False)


def test_a_stopped_run_ends_as_one_that_never_stopped(resumed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model, folder = train("smoke", **TINY)
    assert folder == Path("runs/smoke-1")
    assert model.to_bytes() == resumed.model.to_bytes()
    last = [(path / "last.safetensors").read_bytes() for path in (folder, resumed.folder)]
    assert last[0] == last[1]
    assert "100%" in capsys.readouterr().err


def test_tensorboard_reads_the_curves_of_the_csv_files(resumed):
    expected = {}
    for log in ("train", "eval", "opponents"):
        with (resumed.folder / f"{log}.csv").open() as file:
            for row in csv.DictReader(file):
                group = "/".join(filter(None, [log, row.pop("opponent", "")]))
                for column in row.keys() - {"step", "seconds", "format", "forfeit_reason"}:
                    if row[column]:
                        point = int(row["step"]), float(np.float32(row[column]))
                        expected.setdefault(f"{group}/{column}", []).append(point)
    events = EventAccumulator(str(resumed.folder)).Reload()
    curves = {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}
    assert {tag: [(at.step, at.value) for at in curve] for tag, curve in curves.items()} == expected
    assert len(expected["train/entropy"]) == 10


@pytest.mark.parametrize("loader", [EventAccumulator, PluginAccumulator])
def test_a_running_tensorboard_follows_a_resumed_run(loader, tmp_path):
    def steps():
        events.Reload()
        read = events.Scalars if loader is EventAccumulator else events.Tensors
        return [at.step for at in read("train/episodes")]

    train("smoke", out=tmp_path, progress=False, **(TINY | {"steps": 8_000, "log_every": 4096}))
    events = loader(str(tmp_path))
    assert steps() == [4096, 8192]
    train(resume=tmp_path, steps=12_000, progress=False)
    assert steps() == [4096, 8192, 12032]


def test_bad_settings_are_explained_and_leave_no_folder(resumed, tmp_path):
    with pytest.raises(ValueError, match="did you mean `steps`"):
        train("smoke", out=tmp_path / "run", stepz=5)
    with pytest.raises(ValueError, match="`seed` cannot change"):
        train(resume=resumed.folder, seed=3)
    assert not (tmp_path / "run").exists()


def test_the_example_clones_improves_and_ranks(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/clone_and_self_play.py"))
    example["main"](tmp_path, brief=True)
    assert "self-play" in capsys.readouterr().out
    assert Model(tmp_path / "self-play.safetensors").is_policy


def test_a_model_stands_wherever_its_path_does(resumed, tmp_path):
    def weights(model, out):
        places = {"opponents": [{"agent": model, "weight": 1}], "teacher": {"agent": model}}
        brief = {"steps": 2000, "eval": {"games": 2, "final_games": 2, "opponents": [model]}}
        train(init=model, out=out, progress=False, games_at_once=16, **places, **brief)
        train(resume=out, steps=4000, progress=False)
        return Model(out / "last.safetensors").info["weights_crc32"]

    given = weights(Model(resumed.model), tmp_path / "given")
    # Within its run's folder, the file would bring that run's settings too.
    resumed.model.save(tmp_path / "bare.safetensors")
    assert given == weights(tmp_path / "bare.safetensors", tmp_path / "named")
    assert len(list((tmp_path / "given-models").iterdir())) == 1


def test_the_optuna_example_prunes_and_finds_a_best_trial(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/optuna_search.py"))
    study = example["main"](tmp_path, trials=5, steps=60_000)
    states = {trial.number: trial.state.name for trial in study.trials}
    assert set(states.values()) == {"COMPLETE", "PRUNED"}
    for number, state in states.items():
        assert (tmp_path / f"trial-{number}/result.json").exists() == (state == "COMPLETE")
