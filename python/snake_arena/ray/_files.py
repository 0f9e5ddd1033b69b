"""Finds the files that agents' names stand for, so that they can travel with a task.

A worker rebuilds them in a mirror of the driver's file tree, and runs in the mirror's working
folder. Relative paths then hold as they are, and absolute ones get a prefix.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ._program import BAD_INPUT, CommandError

MIRROR = "snake-arena-mirror"
MAX_BYTES = 1 << 30
STARTS = {".txt", ".snake", ".rec"}
HEADERS = {".h", ".hh", ".hpp", ".hxx"}
INCLUDE = re.compile(r'#[ \t]*include[ \t]*"([^"\n]+)"')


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
        self._models: dict[str, Packed] = {}
        self._starts: dict[str, Packed] = {}

    def agent(self, name: str) -> Packed:
        if name not in self._packed:
            self._packed[name] = self._pack(name.strip())
        return self._packed[name]

    def model(self, path: str) -> Packed:
        """The model at an absolute `path`."""
        if path not in self._models:
            self._models[path] = Packed(self._prefix + path, _read(_agent_files(path)))
        return self._models[path]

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
        if command := re.search(r"(?:^|=)cmd:(.*)", name, re.DOTALL):
            return Packed(name, _read(_command_files(command[1])) | self._extras)
        # A path may follow a label or `expect=`, and may itself hold any of these separators.
        starts = [0, *(found.end() for found in re.finditer("[=+]", name))]
        ends = [found.start() for found in re.finditer("[:,+]|$", name)]
        paths: list[Path] = []
        for start in reversed(starts):
            found = [path for end in ends if end > start for path in _agent_files(name[start:end])]
            paths += found
            if found and os.path.isabs(name[start:]):
                name = name[:start] + self._prefix + name[start:]
                ends = [end + len(self._prefix) * (end > start) for end in ends]
        return Packed(name, _read(paths))


def _agent_files(name: str) -> list[Path]:
    path = Path(name, "best.safetensors") if os.path.isdir(name) else Path(name)
    if not os.path.isfile(path):
        return []
    return _with_includes(path) if path.suffix.lower() in HEADERS else [path]


def _command_files(command: str) -> list[Path]:
    words = shlex.split(command)
    return [Path(word) for word in words if not os.path.isabs(word) and os.path.isfile(word)]


def _files_to_send(path: Path) -> Iterator[Path]:
    if path.is_absolute() or not path.exists():
        raise CommandError(f"--send {path}: name a file or folder by its relative path", BAD_INPUT)
    return (file for file in [path, *path.rglob("*")] if file.is_file())


def _with_includes(header: Path) -> list[Path]:
    paths = [header]
    for path in paths:
        for name in INCLUDE.findall(_source_text(path)):
            included = _find_in_any_case(path.parent, name.strip().replace("\\", "/"))
            if included and not any(map(included.samefile, paths)):
                paths.append(included)
    return paths


def _source_text(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        return data.decode("gbk", "replace")


def _find_in_any_case(path: Path, name: str) -> Path | None:
    for part in Path(name).parts:
        if os.path.isdir(path) and not os.path.exists(path / part):
            alike = (other for other in os.listdir(path) if other.lower() == part.lower())
            part = min(alike, default=part)
        path /= part
    return path if os.path.isfile(path) else None


def _read(paths: list[Path]) -> Files:
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        problem = f"{paths[0]} and the files with it exceed {MAX_BYTES >> 30} GiB"
        raise CommandError(f"{problem}; install them on the workers instead", BAD_INPUT)
    return {path.absolute(): File(path.read_bytes(), os.access(path, os.X_OK)) for path in paths}
