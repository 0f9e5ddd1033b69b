"""A task: one run of the program in a scratch folder, with files in and out by value."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import snake_arena

from ._files import MIRROR, Files
from ._program import INTERRUPTED

INPUT = ".snake-arena-input"
OUTPUT = ".snake-arena-output"
CHECKPOINT = "checkpoint.bin"
POLL_SECONDS = 1
CHILD = (sys.executable, "-P", "-m", "snake_arena.ray._child")


@dataclass(frozen=True)
class Task:
    """The program's arguments, in which the file `INPUT` holds `text`."""

    arguments: list[str]
    text: str
    #: The bytes of memory that it needs, if they are known.
    memory: int = 0
    #: What the folder `OUTPUT` holds at the start.
    output: dict[str, bytes] = field(default_factory=dict)
    folder: Path = field(default_factory=Path.cwd)
    version: str = snake_arena.__version__


@dataclass(frozen=True)
class Outcome:
    """What the program printed and has in the folder `OUTPUT`, or else why it failed."""

    stdout: bytes = b""
    files: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def is_last(self) -> bool:
        """Whether the program has ended. Until then, `files` hold a checkpoint."""
        return CHECKPOINT not in self.files


class KilledError(Exception):
    """The program was stopped from outside, so another try may succeed."""


def perform(task: Task, *luggage: Files) -> Iterator[Outcome]:
    """Yields the folder with each checkpoint that the program writes, and then its outcome."""
    if task.version != snake_arena.__version__:
        own = snake_arena.__version__
        yield Outcome(error=f"a worker has snake-arena {own}; install {task.version} there")
        return
    with tempfile.TemporaryDirectory(prefix="snake-arena-") as scratch:
        mirror = Path(scratch, MIRROR)
        for files in luggage:
            _unpack(files, mirror)
        folder = _mirrored(task.folder, mirror)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / INPUT).write_text(task.text, encoding="utf-8")
        out = folder / OUTPUT
        for name, data in task.output.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(data)

        with _started([*CHILD, scratch, *task.arguments], folder) as program:
            sent = _saved_at(out)
            while not (printed := _wait(program)):
                if (saved := _saved_at(out)) != sent:
                    sent = saved
                    yield Outcome(files=read_folder(out))
        stdout, messages = printed[0], printed[1].decode(errors="replace").strip()
        if program.returncode < 0 or program.returncode == INTERRUPTED:
            raise KilledError(f"the program was killed (exit code {program.returncode})")
        warnings = tuple(line for line in messages.splitlines() if line.startswith("warning: "))
        if program.returncode:
            _, marker, error = f"\n{messages}".partition("\nerror: ")
            yield Outcome(error=error if marker else messages[-2000:], warnings=warnings)
        else:
            (out / CHECKPOINT).unlink(missing_ok=True)
            yield Outcome(stdout, read_folder(out), warnings=warnings)


def read_folder(folder: Path) -> dict[str, bytes]:
    """The files of a run. The checkpoint is read first, since the others may be ahead of it."""
    files = {}
    for path in sorted(folder.rglob("*"), key=lambda path: path.name != CHECKPOINT):
        if path.is_file() and path.suffix != ".snake-arena-partial":
            with suppress(FileNotFoundError):
                files[str(path.relative_to(folder))] = path.read_bytes()
    return files


def _saved_at(out: Path) -> int | None:
    return (out / CHECKPOINT).stat().st_mtime_ns if (out / CHECKPOINT).exists() else None


def _wait(program: subprocess.Popen[bytes]) -> tuple[bytes, bytes] | None:
    with suppress(subprocess.TimeoutExpired):
        return program.communicate(timeout=POLL_SECONDS)
    return None


@contextmanager
def _started(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    # The child ends when this pipe closes, which it does however this process dies. In a session
    # of its own, it gets to remove the scratch folder before Ray kills what a worker left behind.
    child_end, own_end = os.pipe()
    pipe = subprocess.PIPE
    with (
        open(child_end, "rb") as stdin,
        subprocess.Popen(
            command, cwd=folder, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True
        ) as program,
        open(own_end, "wb"),
    ):
        yield program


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
