"""A sweep, with a task for each trial."""

import fcntl
import json
import os
import shutil
import tomllib
import zlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._cluster import Cluster
from ._files import Files, Packed, Packer
from ._program import BAD_INPUT, CommandError, ask, note, run_here
from ._worker import CHECKPOINT, OUTPUT, Outcome, Task, read_folder

RESULT = "result.json"
ERROR = "error.txt"
CONFIG = "config.toml"
PROVENANCE = "provenance.json"
TEXT_FILES = (".toml", ".json", ".csv", ".svg", ".txt")


def run(arguments: list[str], cluster: Cluster, packer: Packer) -> None:
    listing = ask("sweep", "--pending", *arguments)
    out, trials = Path(listing["out"]), listing["pending"]
    tasks = [task_for(trial, packer, listing["options"]) for trial in trials]
    ended = failed = 0
    with _locked(out):
        for ready in (
            cluster.run(tasks, lambda it: saved(out / trials[it]["folder"])) if tasks else ()
        ):
            for index, outcome in ready.items():
                name = trials[index]["folder"]
                store(outcome, trials[index], out / name, packer)
                if outcome.is_last:
                    ended += 1
                    failed += outcome.error is not None
                    state = "finished" if outcome.error is None else "failed"
                    note(f"{ended}/{len(trials)}  {name}  {state}")
    run_here("sweep", "--summary", *arguments)
    if failed:
        raise CommandError(f"{failed} of {ended} trials failed; the same command tries them again")


def task_for(trial: Any, packer: Packer, limits: Sequence[str] = ()) -> tuple[Task, list[Files]]:
    """The task of a `trial` that `--pending` lists. `limits` are the options that limit bots."""
    config, luggage = tomllib.loads(trial["config"]), []

    def pack(holder: Any, key: str | int, packing: Callable[[str], Packed] = packer.agent) -> None:
        if name := holder.get(key) if isinstance(key, str) else holder[key]:
            packed = packing(name)
            holder[key] = packed.name
            luggage.append(packed.files)

    for entry in config["opponents"]:
        pack(entry, "agent")
    for index in range(len(config["eval"]["opponents"])):
        pack(config["eval"]["opponents"], index)
    pack(config["teacher"], "agent")
    pack(config["starts"], "folder", packer.starts)
    pack(config, "init")

    # What travels is what the trial is made from, even if a file has changed since it was listed.
    sent, inputs = ChainMap(*luggage), trial["provenance"]["inputs"]
    for name in inputs:
        if file := sent.get(Path(name).absolute()):
            inputs[name] = zlib.crc32(file.data)
    text = "".join(f"{key} = {_toml(value)}\n" for key, value in config.items())
    arguments = ["train", f"--resume={OUTPUT}", *limits]
    return Task(arguments, "", trial["memory"], {CONFIG: text.encode()}), luggage


def saved(folder: Path) -> dict[str, bytes]:
    """What the trial in `folder` goes on from. Its inputs have other paths on a worker."""
    files = read_folder(folder) if (folder / CHECKPOINT).exists() else {}
    return {name: data for name, data in files.items() if name not in (PROVENANCE, ERROR)}


def store(outcome: Outcome, trial: Any, folder: Path, packer: Packer) -> None:
    """Puts a trial's run folder in place, or the reason why it failed."""
    if outcome.error is not None:
        _write(folder / ERROR, packer.restore(f"{outcome.error}\n".encode()))
        return
    own = {CONFIG: trial["config"].encode(), PROVENANCE: json.dumps(trial["provenance"]).encode()}
    files = outcome.files | own
    # The last checkpoint may arrive with the result, which only the last outcome brings for sure.
    if not outcome.is_last:
        files.pop(RESULT, None)
    incoming = folder.with_name(".incoming")
    shutil.rmtree(incoming, ignore_errors=True)
    for name, data in files.items():
        _write(incoming / name, packer.restore(data) if name.endswith(TEXT_FILES) else data)
    if not folder.exists():
        incoming.rename(folder)
        return
    # The folder may hold the user's own files. The result goes last: it marks the trial finished.
    for name in sorted(files, key=lambda name: name == RESULT):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (incoming / name).replace(folder / name)
    for path in (folder / ERROR, folder / CHECKPOINT, *folder.glob("events.out.tfevents.*")):
        if path.name not in files:
            path.unlink(missing_ok=True)
    shutil.rmtree(incoming)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_toml(key)} = {_toml(it)}' for key, it in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Holds the lock that the program takes on a sweep's folder."""
    with (out / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            problem = "another process is running this sweep; stop it first"
            raise CommandError(f"{out}: {problem}", BAD_INPUT) from None
        yield
