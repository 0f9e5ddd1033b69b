"""The native trainer, run from Python."""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from snake_arena import _native
from snake_arena._common import Info, PathName, Player, Rules
from snake_arena._names import Names
from snake_arena.model import Model

#: Whether to print lines, or a callable that takes "train" or "eval" and each new row.
Progress: TypeAlias = bool | Callable[[str, Info], object]

SECONDS_BETWEEN_LINES = 5


class Run(NamedTuple):
    """A finished run."""

    #: Its best model.
    model: Model
    #: The folder with its models, curves and checkpoint.
    folder: Path

    @property
    def result(self) -> Info:
        """Its `result.json`, whose `results` are those of the best model on fresh games."""
        return dict(json.loads((self.folder / "result.json").read_bytes()))

    @property
    def score(self) -> float:
        """The mean score in those games, over all of `eval.opponents`."""
        return float(statistics.fmean(one["score"] for one in self.result["results"]))


def train(
    preset: PathName | None = None,
    *,
    out: PathName | None = None,
    resume: PathName | None = None,
    observation: str | Mapping[str, str] | None = None,
    window_radius: int | None = None,
    progress: Progress = True,
    threads: int | None = None,
    **settings: Any,
) -> Run:
    """Does what `snake-arena train` does, with a preset or a settings file.

    `settings` are those of a settings file, with a dict for each table: `ppo={"epochs": 2}`. `out`
    is the run's folder, and `resume` that of a run to go on with. `progress` prints lines to
    standard error. A callable is instead given "train" or "eval" and each new row of that CSV file.

    A `Model` may stand wherever a model's path does. It is saved in `given-models` beside the run.

    A `Policy` may stand wherever an agent's name does: in `opponents`, `eval={"opponents": ...}`
    and `teacher={"agent": ...}`. It is shown `observation`, as in `evaluate`; a dict gives each
    policy its own, by its function's name. A resumed run needs the same policies again.

    On Ctrl-C the run is saved before `KeyboardInterrupt` is raised. An exception in a policy stops
    the run at its last checkpoint. Both get a note on how to go on.
    """
    if resume is not None and (preset is not None or out is not None):
        raise ValueError(
            "a resumed run keeps its settings and folder; leave out `preset` and `out`"
        )
    names = _names(out if resume is None else resume, observation, window_radius)
    written = names.json(settings)
    names.check_observation()
    if resume is not None:
        return _run(_native.Training.resume(resume, written), names, threads, progress)
    source = None if preset is None else os.fspath(preset)
    return _run(_native.Training.begin(source, written, out), names, threads, progress)


def exploit(
    agent: Player,
    preset: PathName | None = None,
    *,
    game: str | None = None,
    rules: Rules | None = None,
    out: PathName | None = None,
    observation: str | None = None,
    window_radius: int | None = None,
    progress: Progress = True,
    threads: int | None = None,
    **settings: Any,
) -> Run:
    """Trains a best response to `agent`, as `snake-arena exploit` does.

    The run's `score` is the attacker's, on fresh games. If it is clearly above 0.5, a little study
    beats `agent`. If not, the attack has failed, which tells nothing about a better one.

    `agent` is what `evaluate` takes, and the rest are the keywords of `train`. The attacker learns
    from random weights by `preset`, or without one from the weights of a model that it attacks.
    A stopped attack goes on with `train(resume=folder, opponents=agent)`.
    """
    names = _names(out, observation, window_radius)
    source = None if preset is None else os.fspath(preset)
    target, written = names.of(agent), names.json(settings)
    names.check_observation()
    training = _native.Training.exploit(target, game, {"rules": rules}, source, written, out)
    return _run(training, names, threads, progress)


def _names(
    folder: PathName | None, observation: str | Mapping[str, str] | None, radius: int | None
) -> Names:
    run = Path("runs", "new") if folder is None else Path(os.path.abspath(folder))
    config = run / "config.toml"
    stored = config.read_text("utf-8", "replace") if folder and config.is_file() else ""
    return Names(run.parent / "given-models", observation, radius, stored)


def _run(training: _native.Training, names: Names, threads: int | None, progress: Progress) -> Run:
    listener = _Listener(progress)
    try:
        training.run(names.callables, threads, listener)
    except BaseException as stop:
        is_interrupt = isinstance(stop, KeyboardInterrupt)
        if listener.folder is not None and (is_interrupt or names.callables):
            kept = "is saved" if is_interrupt else "keeps its last checkpoint"
            again = ", and give that its policies again" if names.callables else ""
            stop.add_note(
                f"The run {kept}; go on with train(resume={str(listener.folder)!r}){again}"
            )
        raise
    assert listener.folder is not None
    return Run(Model(listener.folder.absolute()), listener.folder)


class _Listener:
    """Takes in the trainer's events."""

    def __init__(self, progress: Progress) -> None:
        self.folder: Path | None = None
        self._progress = progress
        self._steps = 1
        self._printed_at = time.monotonic()

    def __call__(self, kind: str, text: str) -> None:
        facts = json.loads(text)
        if kind == "warning":
            warnings.warn(facts, RuntimeWarning, stacklevel=3)
            return
        if kind == "start":
            self.folder, self._steps = Path(facts["folder"]), facts["steps"]
        if callable(self._progress):
            if kind in ("train", "eval"):
                self._progress(kind, facts)
        elif self._progress and (line := self._line(kind, facts)):
            print(line, file=sys.stderr, flush=True)
            self._printed_at = time.monotonic()

    def _line(self, kind: str, row: Info) -> str | None:
        if kind == "start":
            return f"training {row['title']} for {self._steps:,} steps in {self.folder}"
        if kind == "note":
            return str(row)
        place = f"{min(row['step'] / self._steps, 1):4.0%}  step {row['step']:,}"
        if kind == "eval" and row["opponent"]:
            score = f"score {row['score']:.3f} against {row['opponent']}"
            return f"{place}  {score}, food {row['mean_food']:.1f}"
        if kind == "eval":
            endings = f"{row['score']:.0%} filled, {row['starved'] / row['games']:.0%} starved"
            return f"{place}  mean food {row['mean_food']:.1f}, {endings}"
        is_due = time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES
        return f"{place}  {row['steps_per_second']:,.0f} steps/s" if is_due else None
