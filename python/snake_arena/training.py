"""The native trainer, run from Python."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from snake_arena import _native
from snake_arena._common import Info, settings_json
from snake_arena.model import Model

SECONDS_BETWEEN_LINES = 5


class Run(NamedTuple):
    """A finished run."""

    #: Its best model.
    model: Model
    #: The folder with its models, curves and checkpoint.
    folder: Path


def train(
    preset: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[str, Info], object] = True,
    threads: int | None = None,
    **settings: Any,
) -> Run:
    """Does what `snake-arena train` does, with a preset or a settings file.

    `settings` are those of a settings file, with a dict for each table: `ppo={"epochs": 2}`. `out`
    is the run's folder, and `resume` that of a run to go on with. `progress` prints lines to
    standard error. A callable is instead given "train" or "eval" and each new row of that CSV file.

    A `Model` may stand wherever a model's path does. It is saved in `given-models` beside the run.

    On Ctrl-C the run is saved before `KeyboardInterrupt` is raised, with a note on how to go on.
    """
    if resume is not None and (preset is not None or out is not None):
        raise ValueError(
            "a resumed run keeps its settings and folder; leave out `preset` and `out`"
        )
    source = None if preset is None else os.fspath(preset)
    listener, folder = _Listener(progress), out if resume is None else resume
    runs = Path("runs") if folder is None else Path(os.path.abspath(folder)).parent
    written = settings_json(settings, runs / "given-models")
    try:
        _native.train(source, written, folder, resume is not None, threads, listener)
    except KeyboardInterrupt as stop:
        if listener.folder is not None:
            stop.add_note(f"The run is saved; go on with train(resume={str(listener.folder)!r})")
        raise
    assert listener.folder is not None
    return Run(Model(listener.folder.absolute()), listener.folder)


class _Listener:
    """Takes in the trainer's events."""

    def __init__(self, progress: bool | Callable[[str, Info], object]) -> None:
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
