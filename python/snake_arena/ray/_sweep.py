"""A sweep, with a task for each trial."""

import fcntl
import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ._cluster import Cluster
from ._files import Files, Packer
from ._program import BAD_INPUT, CommandError, ask, note, run_here
from ._worker import CHECKPOINT, INPUT, OUTPUT, Outcome, Task

RESULT = "result.json"
ERROR = "error.txt"
TEXT_FILES = (".toml", ".json", ".csv", ".svg", ".txt")


def run(arguments: list[str], cluster: Cluster, packer: Packer) -> None:
    listing = ask("sweep", "--pending", *arguments)
    out, trials = Path(listing["out"]), listing["pending"]
    tasks = [task_for(trial["config"], packer, listing["options"]) for trial in trials]
    ended = failed = 0
    with _locked(out):
        for ready in cluster.run(tasks) if tasks else ():
            for index, outcome in ready.items():
                name = trials[index]["folder"]
                store(outcome, trials[index]["config"], out / name, packer)
                ended += 1
                failed += outcome.error is not None
                state = "finished" if outcome.error is None else "failed"
                note(f"{ended}/{len(trials)}  {name}  {state}")
    run_here("sweep", "--summary", *arguments)
    if failed:
        raise CommandError(f"{failed} of {ended} trials failed; the same command tries them again")


def task_for(text: str, packer: Packer, limits: Sequence[str] = ()) -> tuple[Task, list[Files]]:
    """The trial with the settings `text`. `limits` are the options that limit bots."""
    config = tomllib.loads(text)
    entries = config.get("opponents", [])
    opponents = [packer.agent(entry["agent"]) for entry in entries]
    judges = [packer.agent(name) for name in config["eval"].get("opponents", [])]
    tables = (
        f"{{ agent = {_quoted(opponent.name)}, weight = {entry['weight']} }}"
        for opponent, entry in zip(opponents, entries, strict=True)
    )
    arguments = ["train", INPUT, f"--out={OUTPUT}", *limits]
    if opponents:
        arguments.append(f"--set=opponents=[{', '.join(tables)}]")
    if judges:
        names = ", ".join(_quoted(judge.name) for judge in judges)
        arguments.append(f"--set=eval.opponents=[{names}]")
    teacher = config.get("teacher", {}).get("agent")
    teachers = [packer.agent(teacher)] if teacher else []
    arguments += [f"--set=teacher.agent={_quoted(one.name)}" for one in teachers]
    models = [packer.model(config["init"])] if "init" in config else []
    arguments += [f"--from={model.name}" for model in models]
    folder = config.get("starts", {}).get("folder")
    starts = [packer.starts(folder)] if folder else []
    arguments += [f"--set=starts.folder={_quoted(one.name)}" for one in starts]
    luggage = [one.files for one in opponents + judges + teachers + starts + models]
    return Task(arguments, text), luggage


def store(outcome: Outcome, config: str, folder: Path, packer: Packer) -> None:
    """Puts a trial's run folder in place, or the reason why there is none."""
    if outcome.error is not None:
        _write(folder / ERROR, packer.restore(f"{outcome.error}\n".encode()))
        return
    files = outcome.files | {"config.toml": config.encode()}
    # It has the worker's paths. The sweep writes it anew.
    files.pop("provenance.json", None)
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
    for stale in (ERROR, CHECKPOINT):
        (folder / stale).unlink(missing_ok=True)
    shutil.rmtree(incoming)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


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
