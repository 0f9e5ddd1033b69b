"""A task: one run of the program in a scratch folder, with files in and out by value."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import snake_arena

from ._files import MIRROR, Files
from ._program import INTERRUPTED

INPUT = ".snake-arena-input"
OUTPUT = ".snake-arena-output"
CHECKPOINT = "checkpoint.bin"
CHILD = (sys.executable, "-P", "-m", "snake_arena.ray._child")


@dataclass(frozen=True)
class Task:
    """The program's arguments, in which the file `INPUT` holds `text`."""

    arguments: list[str]
    text: str
    folder: Path = field(default_factory=Path.cwd)
    version: str = snake_arena.__version__


@dataclass(frozen=True)
class Outcome:
    """What the program printed and left in the folder `OUTPUT`, or else why it failed."""

    stdout: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None


class KilledError(Exception):
    """The program was stopped from outside, so another try may succeed."""


def perform(task: Task, *luggage: Files) -> Outcome:
    if task.version != snake_arena.__version__:
        own = snake_arena.__version__
        return Outcome(error=f"a worker has snake-arena {own}; install {task.version} there")
    with tempfile.TemporaryDirectory(prefix="snake-arena-") as scratch:
        mirror = Path(scratch, MIRROR)
        for files in luggage:
            _unpack(files, mirror)
        folder = _mirrored(task.folder, mirror)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / INPUT).write_text(task.text, encoding="utf-8")
        done = _run([*CHILD, scratch, *task.arguments], folder)
        if done.returncode < 0 or done.returncode == INTERRUPTED:
            raise KilledError(f"the program was killed (exit code {done.returncode})")
        if done.returncode:
            messages = done.stderr.decode(errors="replace").strip()
            _, marker, error = f"\n{messages}".partition("\nerror: ")
            return Outcome(error=error if marker else messages[-2000:])
        out = folder / OUTPUT
        left = (path for path in out.rglob("*") if path.is_file() and path.name != CHECKPOINT)
        return Outcome(
            done.stdout, {str(path.relative_to(out)): path.read_bytes() for path in left}
        )


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess[bytes]:
    # The child ends when this pipe closes, which it does however this process dies. In a session
    # of its own, it gets to remove the scratch folder before Ray kills what a worker left behind.
    child_end, own_end = os.pipe()
    try:
        return subprocess.run(
            command, cwd=folder, stdin=child_end, capture_output=True, start_new_session=True
        )
    finally:
        os.close(child_end)
        os.close(own_end)


def _unpack(files: Files, mirror: Path) -> None:
    for original, file in files.items():
        path = _mirrored(original, mirror)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        path.chmod(0o700 if file.is_executable else 0o600)


def _mirrored(original: Path, mirror: Path) -> Path:
    path = mirror.joinpath(*original.parts[1:])
    if not Path(os.path.normpath(path)).is_relative_to(mirror):
        raise ValueError(f"{original} climbs above the root folder; name it without `..`")
    return path
