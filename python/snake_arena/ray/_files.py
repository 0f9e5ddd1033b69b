"""Finds the files that agents' names stand for, so that they can travel with a task.

A worker rebuilds them in a mirror of the driver's file tree, and runs in the mirror's working
folder. Relative paths then hold as they are, and absolute ones get a prefix.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from snake_arena import _native

from ._program import BAD_INPUT, CommandError

MIRROR = "snake-arena-mirror"
MAX_BYTES = 1 << 30
STARTS = {".txt", ".snake", ".rec"}


@dataclass(frozen=True)
class File:
    data: bytes
    is_executable: bool


# By their paths on the driver.
Files = dict[Path, File]


@dataclass(frozen=True)
class Packed:
    """An agent or a model as a worker names it, with its files."""

    name: str
    files: Files


class Packer:
    """Reads each agent's files once. `extras` go with every `cmd:` bot."""

    def __init__(self, extras: Iterable[Path] = ()) -> None:
        self._prefix = "../" * len(Path.cwd().parts) + MIRROR
        self._extras = _read([file for path in extras for file in _files_to_send(path)])
        self._packed: dict[str, Packed] = {}
        self._starts: dict[str, Packed] = {}

    def agent(self, name: str) -> Packed:
        if name not in self._packed:
            self._packed[name] = self._pack(name.strip())
        return self._packed[name]

    def starts(self, folder: str) -> Packed:
        """The boards and records in the `folder` of `[starts]`."""
        if folder not in self._starts:
            found = (path for path in Path(folder).iterdir() if path.suffix.lower() in STARTS)
            files = _read([path for path in found if path.is_file()])
            self._starts[folder] = Packed(self._prefix * os.path.isabs(folder) + folder, files)
        return self._starts[folder]

    def restore(self, text: bytes) -> bytes:
        """`text` from a worker, with the driver's paths again."""
        return text.replace(self._prefix.encode(), b"")

    def _pack(self, name: str) -> Packed:
        paths = _native.agent_inputs(name)
        if re.search("(^|=)cmd:", name):
            # A program that is named by its whole path is the worker's own.
            return Packed(name, _read([it for it in paths if not it.is_absolute()]) | self._extras)
        for path in {str(path) for path in paths if path.is_absolute()}:
            # A path may follow a label or `expect=`.
            name = re.sub(f"(?:^|(?<=[=+]))(?={re.escape(path)})", self._prefix, name)
        files = _read([path / "best.safetensors" if path.is_dir() else path for path in paths])
        return Packed(name, files | _beside(paths[0], files) if paths else files)


def _beside(header: Path, files: Files) -> Files:
    """Those of `files` that lie with the real `header`, by the names that a link to it gives."""
    real, named = header.resolve().parent, header.absolute().parent
    near = (path for path in files if path.is_relative_to(real))
    return {named / path.relative_to(real): files[path] for path in near}


def _files_to_send(path: Path) -> Iterator[Path]:
    if path.is_absolute() or not path.exists():
        raise CommandError(f"--send {path}: name a file or folder by its relative path", BAD_INPUT)
    return (file for file in [path, *path.rglob("*")] if file.is_file())


def _read(paths: list[Path]) -> Files:
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        problem = f"{paths[0]} and the files with it exceed {MAX_BYTES >> 30} GiB"
        raise CommandError(f"{problem}; install them on the workers instead", BAD_INPUT)
    return {path.absolute(): File(path.read_bytes(), os.access(path, os.X_OK)) for path in paths}
