"""A sweep, with a task for each trial."""

import fcntl
import json
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ._cluster import Cluster
from ._files import Files, Packer
from ._program import BAD_INPUT, CommandError, ask, note, run_here
from ._worker import INPUT, OUTPUT, Outcome, Task


def run(arguments: list[str], cluster: Cluster, packer: Packer) -> None:
    listing = ask("sweep", "--pending", *arguments)
    out, trials = Path(listing["out"]), listing["pending"]
    tasks = [task_for(trial["config"], packer) for trial in trials]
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


def task_for(text: str, packer: Packer) -> tuple[Task, list[Files]]:
    config = tomllib.loads(text)
    entries = config.get("opponents", [])
    opponents = [packer.agent(entry["agent"]) for entry in entries]
    judges = [packer.agent(name) for name in config["eval"].get("opponents", [])]
    tables = (
        f"{{ agent = {_quoted(opponent.name)}, weight = {entry['weight']} }}"
        for opponent, entry in zip(opponents, entries, strict=True)
    )
    arguments = ["train", INPUT, f"--out={OUTPUT}"]
    if opponents:
        arguments.append(f"--set=opponents=[{', '.join(tables)}]")
    if judges:
        names = ", ".join(_quoted(judge.name) for judge in judges)
        arguments.append(f"--set=eval.opponents=[{names}]")
    models = [packer.model(config["init"])] if "init" in config else []
    arguments += [f"--from={model.name}" for model in models]
    return Task(arguments, text), [packed.files for packed in opponents + judges + models]


def store(outcome: Outcome, config: str, folder: Path, packer: Packer) -> None:
    """Puts a trial's run folder in place, all at once, or the reason why there is none."""
    if outcome.error is not None:
        folder.mkdir(exist_ok=True)
        (folder / "error.txt").write_bytes(packer.restore(f"{outcome.error}\n".encode()))
        return
    incoming = folder.with_name(".incoming")
    shutil.rmtree(incoming, ignore_errors=True)
    incoming.mkdir()
    for name, data in (outcome.files | {"config.toml": config.encode()}).items():
        is_text = not name.endswith(".safetensors")
        (incoming / name).write_bytes(packer.restore(data) if is_text else data)
    shutil.rmtree(folder, ignore_errors=True)
    incoming.rename(folder)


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
